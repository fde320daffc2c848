@tool
class_name LipwrightFace
extends Resource
## A character's .lipface file, which [code]lipwright embed godot[/code] writes.

const SUFFIX := ".lipface"

@export_storage var bytes := PackedByteArray()


## The path, without its suffix, of the face in the add-on's folder that is meant for a character: the one named after
## its scene or a scene inside it, or else the only one. Empty if there is none.
static func stem_for(character: Node) -> String:
	var folder: String = (LipwrightFace as Script).resource_path.get_base_dir()
	var stems := {}
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(SUFFIX):
			stems[file.get_basename().to_lower()] = folder.path_join(file.get_basename())
	for node: Node in [character] + character.find_children("*", "", true, false):
		var stem := node.scene_file_path.get_file().get_basename().to_lower()
		if stems.has(stem):
			return stems[stem]
	return stems.values()[0] if stems.size() == 1 else ""
