// The preview: one recording, all of it inside the page.

import { boot, readTimeline } from "lipwright/data";
import { Viewer } from "lipwright/viewer";
import { decode } from "lipwright/wire";

const viewer = new Viewer();
const cast = boot.cast.map((member) => ({ ...member, face: boot.faces[member.face] }));

function follow(place) {
  viewer.follow(place, boot.name, readTimeline(cast[place].timeline));
  viewer.words.write(cast[place].wording);
}

await viewer.open(cast, decode(boot.wav).buffer, cast[0].timeline.duration, follow);
await Promise.all(viewer.stage.actors.map((actor, place) => actor.take(cast[place].frames)));
follow(0);
