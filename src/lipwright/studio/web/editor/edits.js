// The edits. Each takes a timeline and gives a new one, in which the phones still cover the line with no gaps.

import { SILENCE, clamp, rounded } from "studio/data";

const SHORTEST = 0.01;
const NEW_PHONE_SECONDS = 0.08;
const SHORTEST_EXPRESSION = 0.05;

// What a person has set is no longer in doubt.
const sure = (phoneme, start, end) => ({ phoneme, start: rounded(start), end: rounded(end), confidence: 1 });

function withPhones(timeline, phones) {
  const joined = [];
  for (const phone of phones.filter(({ start, end }) => end > start)) {
    const joins = phone.phoneme === SILENCE && joined.at(-1)?.phoneme === SILENCE;
    joined.push(joins ? sure(SILENCE, joined.pop().start, phone.end) : phone);
  }
  return { ...timeline, phones: joined, drawn: false };
}

/** Words whose edges lay on the boundary at `from` follow it. */
function wordsFollowing(words, from, to) {
  const follow = (time) => (Math.abs(time - from) < 1e-4 ? to : time);
  const moved = words.map((word) => ({ ...word, start: follow(word.start), end: follow(word.end) }));
  return moved.filter(({ start, end }) => end > start);
}

/** Move the start of the phone at `index`, no further than its neighbours allow. */
export function moveBoundary(timeline, index, time) {
  const [before, after] = [timeline.phones[index - 1], timeline.phones[index]];
  if (!before || !after) return timeline;
  const to = rounded(
    clamp(time, Math.min(before.start + SHORTEST, after.start), Math.max(after.end - SHORTEST, after.start)),
  );
  if (to === after.start) return timeline;
  const phones = timeline.phones.toSpliced(index - 1, 2, { ...before, end: to }, { ...after, start: to });
  return { ...timeline, phones, words: wordsFollowing(timeline.words, after.start, to) };
}

/** Put the phonemes, in equal shares, in place of whatever lies in a span. */
export function overwrite(timeline, { start, end }, phonemes) {
  const edge = (index) => rounded(start + ((end - start) * index) / phonemes.length);
  const [first, last] = [edge(0), edge(phonemes.length)];
  return withPhones(timeline, [
    ...timeline.phones.map((phone) => (phone.end > first ? { ...phone, end: first } : phone)),
    ...phonemes.map((phoneme, index) => sure(phoneme, edge(index), edge(index + 1))),
    ...timeline.phones.map((phone) => (phone.start < last ? { ...phone, start: last } : phone)),
  ]);
}

/** Where a phone inserted at `time` goes: inside the one that is there, leaving no sliver of it. Null if too tight. */
export function roomAt(phone, time) {
  if (phone.end - phone.start < 2 * SHORTEST) return null;
  const start = time - phone.start < SHORTEST ? phone.start : Math.min(time, phone.end - SHORTEST);
  const end = Math.min(start + NEW_PHONE_SECONDS, start === phone.start ? (start + phone.end) / 2 : phone.end);
  const fills = phone.phoneme !== SILENCE && start > phone.start;
  return { start, end: fills || phone.end - end < SHORTEST ? phone.end : end };
}

/** A spoken neighbour takes the phone's time, one in the same word if there is a choice; failing that, silence. */
export function deletePhone(timeline, index) {
  const { phones, words } = timeline;
  const gone = phones[index];
  const [before, after] = [phones[index - 1], phones[index + 1]];
  const spoken = [before, after].filter((phone) => phone && phone.phoneme !== SILENCE);
  const startsWord = words.some(({ start }) => Math.abs(start - gone.start) < 1e-4);
  const heir = startsWord ? spoken.at(-1) : spoken[0];
  if (!heir) return overwrite(timeline, gone, [SILENCE]);
  const grown = { ...heir, start: Math.min(heir.start, gone.start), end: Math.max(heir.end, gone.end) };
  const changed = withPhones(timeline, phones.toSpliced(heir === before ? index - 1 : index, 2, grown));
  const [from, to] = heir === before ? [gone.start, gone.end] : [gone.end, gone.start];
  return { ...changed, words: wordsFollowing(words, from, to) };
}

export function clear(timeline) {
  return { ...withPhones(timeline, [sure(SILENCE, 0, timeline.duration)]), words: [], notes: [] };
}

/** Expressions never overlap: a new one trims those that it covers. */
export function placeExpression(timeline, placed) {
  const expressions = [
    ...timeline.expressions.map((held) => ({ ...held, end: Math.min(held.end, placed.start) })),
    placed,
    ...timeline.expressions.map((held) => ({ ...held, start: Math.max(held.start, placed.end) })),
  ];
  return { ...timeline, expressions: expressions.filter(({ start, end }) => end > start) };
}

export function changeExpression(timeline, index, changes) {
  return { ...timeline, expressions: timeline.expressions.with(index, { ...timeline.expressions[index], ...changes }) };
}

/** Shift an expression's "start", its "end" or "both", up to its neighbours. */
export function shiftExpression(timeline, index, edges, seconds) {
  const { start, end } = timeline.expressions[index];
  const earliest = timeline.expressions[index - 1]?.end ?? 0;
  const latest = timeline.expressions[index + 1]?.start ?? timeline.duration;
  const slack = Math.max(end - start - SHORTEST_EXPRESSION, 0);
  const shift = clamp(seconds, edges === "end" ? -slack : earliest - start, edges === "start" ? slack : latest - end);
  return changeExpression(timeline, index, {
    start: rounded(edges === "end" ? start : start + shift),
    end: rounded(edges === "start" ? end : end + shift),
  });
}

export function removeExpression(timeline, index) {
  return { ...timeline, expressions: timeline.expressions.toSpliced(index, 1) };
}
