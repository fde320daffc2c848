extends Node3D
## Says a line on start. The smile is set by this script, and the line is added on top of it.

const LINE := "amiable"

@onready var speaker: LipwrightSpeaker = $Character/Speaker
@onready var face: MeshInstance3D = $Character.find_child("head")


func _ready() -> void:
	$Controls/Say.pressed.connect(speaker.say.bind(LINE))
	$Controls/Stop.pressed.connect(speaker.stop)
	$Controls/Smile.toggled.connect(smile)
	speaker.say(LINE)


func smile(on: bool) -> void:
	for shape in ["mouthSmileLeft", "mouthSmileRight"]:
		create_tween().tween_property(face, "blend_shapes/" + shape, 0.6 if on else 0.0, 0.2)
