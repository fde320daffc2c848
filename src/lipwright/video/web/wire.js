// Arrays as Python sends them.

const WEIGHT_STEPS = 10_000;

export function decode(base64, Type = Uint8Array) {
  if (base64 instanceof Type) return base64;
  if (Uint8Array.fromBase64) return new Type(Uint8Array.fromBase64(base64).buffer);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Type(bytes.buffer);
}

export function decodeWeights(base64) {
  const weights = new Float32Array(decode(base64, Int16Array));
  for (let index = 0; index < weights.length; index++) weights[index] /= WEIGHT_STEPS;
  return weights;
}
