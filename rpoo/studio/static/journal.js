// The page's copy of all that has changed this tab. A restarted studio rebuilds the tab from it.

export class Journal {
  /** The storage may have room for only the first entries. The studio then sends the others again. */
  constructor(key) {
    this.key = key;
    this.entries = [];
    this.expected = Number(sessionStorage.getItem(key));
    for (let text; !this.isWhole && (text = sessionStorage.getItem(`${key} ${this.entries.length}`)); ) {
      this.entries.push(text);
    }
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
      for (let at = from; at < this.expected; at++) {
        sessionStorage.removeItem(`${this.key} ${at}`); // A lost tail may have left an entry here.
        sessionStorage.setItem(`${this.key} ${at}`, this.entries[at]);
      }
    } catch {
      // It is full, so the rest lasts only as long as this page or the studio does.
    }
  }
}
