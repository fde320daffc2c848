"""One recording in which several people speak, shared out into a timeline for each.

`placing` lays the whole script over the recording, which tells who really speaks and where each word lies. `extents`
gives each passage its stretch of the recording. `parts` joins one speaker's stretches and aligns them as an ordinary
line, so that nothing of the other voices reaches that face.
"""
