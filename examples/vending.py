"""The machine of models/vending.rpoo, as a program that reads and writes one label a line.

With `--fault`, its last cup is coffee, whatever was asked for.
"""

import sys

faulty = "--fault" in sys.argv
cups = 2
paid = False

for line in sys.stdin:
    message, _, argument = line.strip().removeprefix("user:machine.").removesuffix(")").partition("(")
    if message == "coin" and cups == 0:
        print("machine:user.refund()")
    elif message == "coin":
        paid = True
    elif message == "press" and paid:
        cups, paid = cups - 1, False
        drink = "coffee" if faulty and cups == 0 else argument
        print(f"machine:user.serve({drink})")
    print("LOCK", flush=True)  # nothing more will come, so the tester need not wait
