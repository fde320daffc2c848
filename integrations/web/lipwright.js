// Lipwright: a voice goes in, and facial animation comes out. lipwright.d.ts describes each call.

export { attach } from "./attach.js";
export { Live } from "./live.js";
export { bindModel } from "./model.js";
export { createPlayer } from "./player.js";
