@tool
class_name LipwrightFaceLoader
extends ResourceFormatLoader
## Makes .lipface files resources, so that they can be chosen in the inspector, and are exported with the game.


func _get_recognized_extensions() -> PackedStringArray:
	return PackedStringArray(["lipface"])


func _handles_type(type: StringName) -> bool:
	return type == &"Resource"


func _get_resource_type(path: String) -> String:
	return "Resource" if path.get_extension() == "lipface" else ""


func _get_resource_script_class(path: String) -> String:
	return "LipwrightFace" if path.get_extension() == "lipface" else ""


func _load(path: String, _original_path: String, _use_sub_threads: bool, _cache_mode: int) -> Variant:
	if not FileAccess.file_exists(path):
		return ERR_FILE_NOT_FOUND
	var face := LipwrightFace.new()
	face.bytes = FileAccess.get_file_as_bytes(path)
	return face
