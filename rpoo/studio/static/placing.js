// Where objects stand, in cells of a grid. The first objects never move; a created one goes to those it is linked with.

// Created objects of one partner share its column, since the next column would tell of another partner.
const STACKED = 4;

/** Depth first along links, so that neighbours come one after the other. */
function alongLinks(objects) {
  const neighbours = new Map(objects.map(({ name }) => [name, []]));
  for (const { name, links } of objects) {
    for (const { to } of links.filter((link) => neighbours.has(link.to))) {
      neighbours.get(name).push(to);
      neighbours.get(to).push(name);
    }
  }
  const order = new Set();
  const due = [...neighbours.keys()].reverse();
  while (due.length) {
    const name = due.pop();
    if (order.has(name)) continue;
    order.add(name);
    due.push(...neighbours.get(name).toReversed());
  }
  return [...order];
}

export class Placing {
  #fixed = new Map();
  #guests = new Map();

  /** From the top: the environment, a row for created objects, and the system. `fitting` columns fill the width. */
  constructor(initial, creates, fitting) {
    const system = initial.filter((object) => !object.environment);
    const environment = initial.filter((object) => object.environment);
    const wanted = Math.max(5, Math.min(fitting, Math.ceil(initial.length / 3)));
    this.columns = Math.min(wanted, Math.max(3, initial.length));
    this.environmentRows = Math.ceil(environment.length / this.columns);
    const top = this.environmentRows + creates;
    this.rows = top + Math.ceil(system.length / this.columns);
    this.guestRow = creates ? this.environmentRows : this.rows;
    alongLinks(system).forEach((name, at) => {
      const row = Math.floor(at / this.columns);
      const column = row % 2 ? this.columns - 1 - (at % this.columns) : at % this.columns;
      this.#fixed.set(name, { column, row: top + row });
    });
    const partners = ({ name, links }) => [
      ...links.map((link) => link.to),
      ...system.filter((other) => other.links.some((link) => link.to === name)).map((other) => other.name),
    ];
    const wishes = environment.map((object) => [object.name, this.#meanColumn(partners(object))]);
    const taken = new Set();
    for (const [name, wish] of wishes.sort((a, b) => (a[1] === null) - (b[1] === null))) {
      this.#fixed.set(name, this.#claim(taken, wish ?? 0, 0, (row) => row + 1, 1));
    }
  }

  /** A cell for each of these objects. */
  cells(objects) {
    const taken = new Set();
    const held = (links) => links.filter((link) => link.change !== "dropped").map((link) => link.to);
    const holders = new Map(objects.map(({ name }) => [name, []]));
    for (const { name, links } of objects) for (const to of held(links)) holders.get(to)?.push(name);
    const guests = objects
      .filter(({ name }) => !this.#fixed.has(name))
      .map(({ name, links }) => {
        const mutual = held(links).filter((other) => holders.get(name).includes(other));
        const wish = this.#meanColumn(mutual) ?? this.#meanColumn(held(links)) ?? this.#meanColumn(holders.get(name));
        const cell = this.#guests.get(name);
        return { name, wish, cell, stays: cell && (wish === null || wish === cell.wish) };
      });
    this.#guests = new Map();
    for (const { name, cell } of guests.filter((guest) => guest.stays)) {
      taken.add(`${cell.column},${cell.row}`);
      this.#guests.set(name, cell);
    }
    for (const { name, wish } of guests.filter((guest) => !guest.stays)) {
      const cell = this.#claim(taken, wish ?? 0, this.guestRow, (row) => Math.max(row + 1, this.rows), STACKED);
      this.#guests.set(name, { ...cell, wish });
    }
    return new Map([...this.#fixed, ...this.#guests]);
  }

  #meanColumn(names) {
    const columns = names.filter((name) => this.#fixed.has(name)).map((name) => this.#fixed.get(name).column);
    return columns.length ? columns.reduce((a, b) => a + b) / columns.length : null;
  }

  /** It tries `depth` rows of the nearest column, before those of the next. */
  #claim(taken, wish, firstRow, nextRow, depth) {
    const nearest = [...Array(this.columns).keys()].sort((a, b) => Math.abs(a - wish) - Math.abs(b - wish));
    for (let rows = [firstRow]; ; rows = [nextRow(rows.at(-1))]) {
      while (rows.length < depth) rows.push(nextRow(rows.at(-1)));
      const cells = nearest.flatMap((column) => rows.map((row) => ({ column, row })));
      const cell = cells.find(({ column, row }) => !taken.has(`${column},${row}`));
      if (!cell) continue;
      taken.add(`${cell.column},${cell.row}`);
      return cell;
    }
  }
}
