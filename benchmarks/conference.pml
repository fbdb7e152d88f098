/* models/conference.rpoo with a process for each object, for Spin's own partial-order reduction.
   A mailbox is a channel, which keeps its order, so the two state spaces differ. REVIEWS must be defined. */
#define CHAIR 0
#define MEMBER 1

mtype = { admit, move, retire, arrived, show_review, show_approval, forward, finish, approve };
chan agency[4] = [REVIEWS] of { mtype, byte, byte };    /* a form and a site */
chan screen[4] = [REVIEWS] of { mtype, byte };          /* a form */
chan form[REVIEWS] = [1] of { mtype, byte, bit };       /* a site, and whether it wants the form back */
chan results = [REVIEWS] of { bit };
byte forwards = 2;

proctype Form(byte me, count; chan mail) {
  byte here, site, stops, itinerary[3];
  bit back;
  xr mail;
  mail?arrived(here, _);
  if
  :: me + 1 < count -> run Form(me + 1, count, form[me + 1]); agency[CHAIR]!admit(me + 1, 0)
  :: else
  fi;
  agency[CHAIR]!move(me, MEMBER);
  do
  :: mail?arrived(here, _) -> screen[here]!show_review(me)
  :: mail?forward(site, back) ->
     if :: back -> stops++; itinerary[stops] = here :: else fi;
     agency[here]!move(me, site); site = 0; back = 0
  :: mail?finish(_, _) -> break
  od;
  do
  :: agency[here]!move(me, itinerary[stops]) ->
     mail?arrived(here, _);
     if
     :: here == CHAIR -> break
     :: else -> itinerary[stops] = 0; stops--; screen[here]!show_approval(me); mail?approve(_, _)
     fi
  od;
  results!1;
  agency[CHAIR]!retire(me, 0)
}

proctype Agency(byte here; chan mail) {
  byte guest, site;
  xr mail;
end:
  do
  :: mail?admit(guest, _) -> form[guest]!arrived(here, 0); guest = 0
  :: mail?move(guest, site) ->
     if :: site == here -> form[guest]!arrived(here, 0) :: else -> agency[site]!admit(guest, 0) fi;
     guest = 0; site = 0
  :: mail?retire(_, _)
  od
}

proctype Screen(chan mail) {
  byte guest;
  xr mail;
end:
  do
  :: mail?show_review(guest) ->
     if
     :: atomic { forwards > 0 -> forwards--;
          if
          :: form[guest]!forward(2, 0) :: form[guest]!forward(2, 1)
          :: form[guest]!forward(3, 0) :: form[guest]!forward(3, 1)
          fi }
     :: form[guest]!finish(0, 0)
     fi;
     guest = 0
  :: mail?show_approval(guest) -> form[guest]!approve(0, 0); guest = 0
  od
}

init {
  byte count;
  xr results;
  atomic {
    run Agency(0, agency[0]); run Agency(1, agency[1]); run Agency(2, agency[2]); run Agency(3, agency[3]);
    run Screen(screen[1]); run Screen(screen[2]); run Screen(screen[3]);
    select (count : 1 .. REVIEWS);
    run Form(0, count, form[0]); agency[CHAIR]!admit(0, 0)
  }
  do :: count > 0 -> results?_; count-- :: else -> break od
}
