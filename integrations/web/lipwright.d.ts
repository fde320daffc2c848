/** A .lipface file: its URL, its path in Node, or its bytes. */
export type FaceFile = string | URL | ArrayBuffer | ArrayBufferView;

/** Channels are interleaved. Floats run from -1 to 1. Bytes are 16-bit little-endian PCM, and may be cut anywhere. */
export type Samples = Float32Array | Int16Array | Uint8Array | ArrayBuffer | number[];

/** A three.js Object3D, the result of GLTFLoader, or a VRM of three-vrm. */
export type Model = object;

export interface Frame {
  /** The moment of the sound that the frame shows, in seconds. */
  time: number;
  /** The mouth shape that is heard, such as "aa", "PP", or "sil" for silence. */
  viseme: string;
  /** A weight for each control of the rig. */
  weights: Record<string, number>;
}

/** The names in a .lipface file. */
export interface Rig {
  readonly controls: readonly string[];
  readonly expressions: readonly string[];
  readonly visemes: readonly string[];
}

export interface FaceOptions {
  /** Frames a second, from 1 to 240. The default is 60. */
  fps?: number;
  /** Seconds for which a frame waits for the sound after it, from 0.01 to 0.5. The default is 0.05. */
  lookahead?: number;
  /** Changes to the style that the file was written with, such as `{ jaw: 1.2, blinks: false }`. */
  style?: Record<string, number | boolean | string>;
  /** Decibels of full scale. Quieter sound does not move the mouth. `attach` uses -50 for a microphone. */
  gate?: number;
}

/** Sound goes in, and frames come out, on the calling thread. It plays nothing, and also runs in Node. */
export class Live {
  private constructor();
  /** The default `sampleRate` is 16000, and there is one channel by default. */
  static load(face: FaceFile, options?: FaceOptions & { sampleRate?: number; channels?: number }): Promise<Live>;
  readonly rig: Rig;
  /** Gives the frames that these samples complete. */
  push(samples: Samples): Frame[];
  /** Gives the remaining frames, which end with the mouth at rest. */
  flush(): Frame[];
  /** Drops the sound so far. Time starts again from 0, and the expression stays. */
  reset(): void;
  /** Fades to an expression, now or at second `at` of the sound, and holds it. "neutral" ends it. */
  express(name: string, intensity?: number, at?: number): void;
}

/** A face that is worked out on another thread. */
export interface Face {
  readonly rig: Rig;
  readonly context: AudioContext;
  /** Call it for each picture, after your AnimationMixer's and your VRM's `update`. It moves the model. */
  update(): Frame;
  /** Fades to an expression, and holds it. "neutral" ends it. */
  express(name: string, intensity?: number): Promise<void>;
  /** Takes the face off the model, and leaves the sound as it was before. */
  dispose(): void;
}

export interface AttachOptions extends FaceOptions {
  model?: Model;
  /** For an element or a stream. By default, one is made. */
  context?: AudioContext;
  /**
   * True plays the source 0.1 s late, in step with the face. False leaves its playing as it is.
   * By default, an element and a node that is connected to the speakers are delayed, and nothing else is played.
   */
  play?: boolean;
}

/** Follows sound that the page already has. */
export function attach(
  source: HTMLMediaElement | AudioNode | MediaStream | MediaStreamTrack,
  face: FaceFile,
  options?: AttachOptions,
): Promise<Face>;

export interface Player extends Face {
  /** The voice passes through this node on its way to the speakers. */
  readonly output: GainNode;
  /** Seconds of sound that have been heard since the start or the last interruption. */
  readonly position: number;
  readonly playing: boolean;
  /** Plays a chunk after the last one, and gives the `position` at which it starts. */
  push(samples: Samples): number;
  /** Marks the end of a reply. It resolves once all has been played, or on an interruption. */
  flush(): Promise<void>;
  /** Stops the voice, drops what waits and closes the mouth. It gives the `position` that was reached. */
  interrupt(): number;
  /** Fades to an expression, now or when `position` reaches `at`. */
  express(name: string, intensity?: number, at?: number): Promise<void>;
}

export interface PlayerOptions extends FaceOptions {
  sampleRate: number;
  channels?: number;
  model?: Model;
  /** Seconds for which the first chunk waits, so that the next ones can be late. The default is 0.1. */
  buffer?: number;
}

/** Plays chunks of PCM from a speech service, and follows them. */
export function createPlayer(face: FaceFile, options: PlayerOptions): Promise<Player>;

/** Lets frames of a `Live` move a model. `release` takes the face off the model again. */
export function bindModel(model: Model, rig: Rig): { show(frame: Frame): void; release(): void };
