// The page's copy of all that has changed this tab. A restarted studio rebuilds the tab from it.

export class Journal {
  /** The storage may have room for only the first entries. The studio then sends the others again. */
  constructor(key) {
    this.key = key;
    this.entries = [];
    for (let text; (text = sessionStorage.getItem(`${key} ${this.entries.length}`)); ) this.entries.push(text);
    this.expected = Number(sessionStorage.getItem(key));
  }

  get isWhole() {
    return this.entries.length >= this.expected;
  }

  add(entries) {
    const from = this.entries.length;
    for (const entry of entries) this.entries.push(JSON.stringify(entry));
    this.expected = this.entries.length;
    try {
      sessionStorage.setItem(this.key, `${this.expected}`.padStart(9));
      this.entries.slice(from).forEach((text, at) => sessionStorage.setItem(`${this.key} ${from + at}`, text));
    } catch {
      // It is full, so the rest lasts only as long as this page or the studio does.
    }
  }

  /** What was stored behind a gap must not be taken for the entries that now get its numbers. */
  dropTheRest() {
    for (let at = this.entries.length; at < this.expected; at++) sessionStorage.removeItem(`${this.key} ${at}`);
  }
}
