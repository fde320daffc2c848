// The edits. Each takes a timeline and gives a new one, in which the phones still cover the line with no gaps.

import { SILENCE, clamp, placed, replaced, rounded, timeOfFrame } from "lipwright/data";

const SHORTEST = 0.01;
const NEW_PHONE_SECONDS = 0.08;
const SHORTEST_PLACED = 0.05;
const HAIR = 1e-4; // seconds within which two edges are one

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
  const follow = (time) => (Math.abs(time - from) < HAIR ? to : time);
  const moved = words.map((word) => ({ ...word, start: follow(word.start), end: follow(word.end) }));
  return moved.filter(({ start, end }) => end > start);
}

/** Move the start of the phone at `index`, no further than its neighbours allow. */
function moveBoundary(timeline, index, time) {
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
  const made = phonemes.map((phoneme, index) => sure(phoneme, edge(index), edge(index + 1)));
  return withPhones(timeline, replaced(timeline.phones, { start: edge(0), end: edge(phonemes.length) }, ...made));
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
  const startsWord = words.some(({ start }) => Math.abs(start - gone.start) < HAIR);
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

/** A word's phones stretch with it, and the phone on each side gives or takes the time. */
function shiftWord(timeline, index, edges, seconds) {
  const { phones, words, duration } = timeline;
  const { start, end } = words[index];
  const [before, after] = [words[index - 1], words[index + 1]];
  const earliest = Math.max(phones.findLast((phone) => phone.start < start - HAIR)?.start ?? 0, before?.start ?? 0);
  const latest = Math.min(phones.find((phone) => phone.end > end + HAIR)?.end ?? duration, after?.end ?? duration);
  const inside = phones.filter((phone) => phone.end > start + HAIR && phone.start < end - HAIR).length;
  const [left, slack, right] = [start - earliest, end - start - SHORTEST * (inside - 1), latest - end].map((room) =>
    Math.max(room - SHORTEST, 0),
  );
  const by = rounded(clamp(seconds, edges === "end" ? -slack : -left, edges === "start" ? slack : right));
  if (!by) return timeline;
  const from = [earliest, start, end, latest];
  const to = [earliest, edges === "end" ? start : start + by, edges === "start" ? end : end + by, latest];
  const warp = (time) => {
    const part = time < start ? 0 : time > end ? 2 : 1;
    if (time < earliest || time > latest) return time;
    return rounded(to[part] + ((time - from[part]) / (from[part + 1] - from[part])) * (to[part + 1] - to[part]));
  };
  const warped = (span) => ({ ...span, start: warp(span.start), end: warp(span.end) });
  // A word at either end of the line leaves silence behind it.
  const padded = [sure(SILENCE, 0, warp(0)), ...phones.map(warped), sure(SILENCE, warp(duration), duration)];
  return { ...withPhones(timeline, padded), words: words.map(warped) };
}

/** Up to its neighbours. A pinned drawing moves by whole frames. */
function shiftPlaced(timeline, lane, index, edges, seconds, fps) {
  const spans = timeline[lane];
  const { start, end } = spans[index];
  const [earliest, latest] = [spans[index - 1]?.end ?? 0, spans[index + 1]?.start ?? Math.max(timeline.duration, end)];
  const snap = lane === "drawing" ? (time) => timeOfFrame(Math.round(time * fps), fps) : rounded;
  const slack = Math.max(end - start - (lane === "drawing" ? 1 / fps : SHORTEST_PLACED), 0);
  const by = clamp(seconds, edges === "end" ? -slack : earliest - start, edges === "start" ? slack : latest - end);
  const moved = { start: edges === "end" ? start : snap(start + by), end: edges === "start" ? end : snap(end + by) };
  const stays = (moved.start === start && moved.end === end) || moved.end <= moved.start;
  return stays ? timeline : change(timeline, { lane, index }, moved);
}

/** Shift a span's "start", its "end" or "both". */
export function shift(timeline, lane, index, edges, seconds, fps) {
  if (lane === "words") return shiftWord(timeline, index, edges, seconds);
  if (lane !== "phones") return shiftPlaced(timeline, lane, index, edges, seconds, fps);
  return moveBoundary(timeline, index + (edges === "end"), timeline.phones[index][edges] + seconds);
}

export const place = (timeline, lane, span) => ({ ...timeline, [lane]: placed(timeline[lane], span) });
export const unplace = (timeline, lane, span) => ({ ...timeline, [lane]: replaced(timeline[lane], span) });
export const remove = (timeline, lane, index) => ({ ...timeline, [lane]: timeline[lane].toSpliced(index, 1) });

export function change(timeline, { lane, index }, changes) {
  return { ...timeline, [lane]: timeline[lane].with(index, { ...timeline[lane][index], ...changes }) };
}
