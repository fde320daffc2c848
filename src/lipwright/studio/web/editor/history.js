// Undo and redo, over states that are never changed in place.

export class History {
  #past = [];
  #future = [];
  #gesture = null;

  constructor(state) {
    this.state = state;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Steps in a row that name the same `gesture`, such as the moves of one drag, are undone as one. */
  push(state, gesture = null) {
    if (!gesture || gesture !== this.#gesture) this.#past.push(this.state);
    this.#future = [];
    this.#gesture = gesture;
    this.state = state;
  }

  endGesture() {
    this.#gesture = null;
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.state);
    this.state = from.pop();
    this.endGesture();
  }
}
