extends RefCounted
## One face's place among those that wait. In a crowd they take turns, so that each is posed on only some frames.

const Target := preload("target.gd")
## The waiting faces that are posed on one frame, unless one would then wait for longer than LONGEST seconds.
const AT_ONCE := 8
const LONGEST := 0.052

static var _waiting := 0
static var _places := 0

## The Targets that the game wrote over before this face's last turn. They get their parts again on every frame.
var overwritten: Array[Target] = []
## The time from the turn before to the last one.
var seconds := 0.0

var _place := 0
var _waits := false
var _passed := 0.0


func _init() -> void:
	_place = _places
	_places += 1


## Whether the face is to be posed on this frame.
func has_turn(waits: bool, delta: float) -> bool:
	_waiting += int(waits) - int(_waits)
	_waits = waits
	_passed += delta
	if waits and _waiting > AT_ONCE and delta > 0.0:
		var frames := mini(ceili(float(_waiting) / AT_ONCE), int(LONGEST / delta))
		if frames > 1 and (Engine.get_process_frames() + _place) % frames and _passed < LONGEST:
			for target in overwritten:
				target.apply()
			return false
	seconds = _passed
	_passed = 0.0
	overwritten.clear()
	return true


func leave() -> void:
	has_turn(false, 0.0)
