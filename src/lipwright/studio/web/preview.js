// The preview: one line, all of it inside the page.

import { boot, decode } from "studio/data";
import { Viewer } from "studio/viewer";

(await Viewer.create()).open(boot.line, decode(boot.wav).buffer);
