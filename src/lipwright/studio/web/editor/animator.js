// Keeps the faces in step with the edits. Python animates only the parts of the line that are about to be seen.

import { clamp, writeTimeline } from "lipwright/data";
import { $, complain } from "lipwright/dom";
import { call, connection } from "lipwright/server";

const TILE = 5; // seconds, of the parts that are asked for and kept
const MOST_TILES = 12; // in one request, behind which the next edit may have to wait

/** The span in which two versions of a lane differ. */
function difference(before, after) {
  const same = (one, other) =>
    one === other || (one && other && Object.keys(one).every((key) => one[key] === other[key]));
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && same(before[head], after[head])) head++;
  while (head + tail < shorter && same(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const parts = [before, after].map((spans) => spans.slice(head, spans.length - tail));
  const [firsts, lasts] = [0, -1].map((end) => parts.flatMap((part) => part.at(end) ?? []));
  const span = [Math.min(...firsts.map(({ start }) => start)), Math.max(...lasts.map(({ end }) => end))];
  return { span: firsts.length ? span : [0, 0], spans: parts[1] };
}

/** A long line takes Python longer to read than to animate, so it gets only the phones and words that have changed. */
function changesOf(base, timeline) {
  const [phones, words] = ["phones", "words"].map((lane) => difference(base.timeline[lane], timeline[lane]));
  const changes = writeTimeline({ ...timeline, phones: phones.spans, words: words.spans });
  return { base: base.version, phones: phones.span, words: words.span, timeline: changes };
}

export function connectAnimator(viewer, session) {
  const { player, stage, view } = viewer;
  const kept = new WeakMap(); // for each animation, what it shows, and the tiles that are up to date
  let base = {}; // the timeline that Python last read, and its name for it
  let working = false;
  let failure = "";

  function freshTiles(actor) {
    const shows = [session.line, actor === viewer.actor && session.history.state, stage.isFlat(actor)];
    if (!kept.get(actor.animation)?.shows.every((part, index) => part === shows[index]))
      kept.set(actor.animation, { shows, tiles: new Set() });
    return kept.get(actor.animation).tiles;
  }

  /** The actor and the run of tiles that are missed most: at the playhead and around it, and then the rest in sight. */
  function mostWanted() {
    const { shown } = view;
    const ahead = { start: player.time, end: player.time + TILE };
    const near = shown.end - shown.start < 3 * TILE ? [shown, ahead] : [ahead, shown];
    const others = stage.actors.filter((actor) => actor !== viewer.actor).map((actor) => [actor, ahead]);
    for (const [actor, span] of [[viewer.actor, near[0]], ...others, [viewer.actor, near[1]]]) {
      const fresh = freshTiles(actor);
      const [from, to] = [span.start, span.end].map((time) =>
        Math.floor(clamp(time, 0, (actor.animation.frames - 1) / actor.animation.fps) / TILE),
      );
      const tiles = [];
      for (let tile = from; tile <= to && tiles.length < MOST_TILES; tile++) {
        if (!fresh.has(tile)) tiles.push(tile);
        else if (tiles.length) break;
      }
      if (tiles.length) return { actor, fresh, tiles };
    }
  }

  async function animate({ actor, fresh, tiles }) {
    const { line, timeline } = session;
    const { animation } = actor;
    const member = line.cast[stage.actors.indexOf(actor)];
    const [first, end] = [tiles[0], tiles.at(-1) + 1].map((tile) => Math.floor(tile * TILE * animation.fps));
    const asked = { first, end, flat: stage.isFlat(actor), known: [...actor.layers.keys()] };
    const ask = (edits) => call("animate", member.name, { ...asked, ...session.strengthsOf(member), ...edits });
    for (const tile of tiles) fresh.add(tile); // now, so that what fails is not asked for again and again
    if (actor !== viewer.actor) return actor.take(await ask({}), animation);
    if (base.line !== line) base = { line, timeline: line.timeline, version: line.version };
    let frames = await ask(changesOf(base, timeline));
    if (!frames.version) frames = await ask({ timeline: writeTimeline(timeline) }); // Python no longer had the base
    base = { line, timeline, version: frames.version };
    await actor.take(frames, animation);
  }

  /** One request at a time, always for the newest state, so a drag never builds up a queue. */
  async function work() {
    if (working) return;
    working = true;
    for (let wanted; !session.locked && (wanted = mostWanted());) {
      $("stage").ariaBusy = true;
      try {
        await animate(wanted);
        if (failure && failure === $("problem-text").textContent) complain("");
        viewer.changed();
      } catch (error) {
        failure = error.message;
        session.fail(error);
      }
    }
    $("stage").ariaBusy = session.locked;
    working = false;
  }

  session.addEventListener("change", work);
  viewer.addEventListener("draw", work);
  connection.addEventListener("found", () => {
    for (const { animation } of stage.actors) kept.delete(animation);
    work();
  });
}
