extends RefCounted
## A connection to `lipwright serve`, which it starts if none answers, and the frames that have come back.

signal failed(message: String)
## The server has taken the start message, and [member controls] is set.
signal started

const RETRY := 0.5
## A server that was started here stops by itself once the game has been gone for this many seconds.
const IDLE_EXIT := 10
const BUFFER_BYTES := 1 << 21

static var _servers := {}  # the process started for each port, which all faces share

var controls: PackedStringArray = []
var is_ready := false
## Seconds of sound sent since the start or the last interruption.
var sent := 0.0

var _port: int
var _command: String
var _start: Dictionary
var _socket: WebSocketPeer
var _greeted := false
var _complained := false
var _wait := 0.0
var _interruptions := 0  # not yet answered: frames that come before the answer are of the old speech
var _frames: Array = []


func _init(port: int, command: String, start: Dictionary) -> void:
	_port = port
	_command = command
	_start = start


func poll(delta: float) -> void:
	if _socket == null:
		_wait -= delta
		if _wait <= 0.0:
			_connect()
		return
	_socket.poll()
	if _socket.get_ready_state() == WebSocketPeer.STATE_CLOSED:
		close()
		_start_server()
	elif _socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
		if not _greeted:
			_greeted = true
			_complained = false
			_servers.erase(_port)
			send(_start)
		while _socket and _socket.get_available_packet_count() > 0:
			_take(JSON.parse_string(_socket.get_packet().get_string_from_utf8()))


func close() -> void:
	if _socket:
		_socket.close()
	_socket = null
	_wait = RETRY
	_greeted = false
	is_ready = false
	_interruptions = 0
	sent = 0.0
	_frames.clear()


func send(message: Dictionary) -> void:
	if _has_room():
		_socket.send_text(JSON.stringify(message))


func hear(sound: PackedVector2Array) -> void:
	if is_ready and not sound.is_empty() and _has_room():
		_socket.send(sound.to_byte_array())
		sent += sound.size() / float(_start.sample_rate)


func interrupt() -> void:
	if is_ready and _has_room():
		send({"type": "interrupt"})
		_interruptions += 1
		sent = 0.0
	_frames.clear()


## The weights at ever later times, or the newest that have come. Empty if none have.
func weights_at(time: float) -> Array:
	while _frames.size() > 1 and _frames[1].time <= time:
		_frames.pop_front()
	if _frames.is_empty():
		return []
	var weights: Array = _frames[0].weights.duplicate()
	if _frames.size() > 1 and time > _frames[0].time:
		var part := inverse_lerp(_frames[0].time, _frames[1].time, time)
		for index in weights.size():
			weights[index] = lerpf(weights[index], _frames[1].weights[index], part)
	return weights


func _has_room() -> bool:
	var is_open := _socket != null and _socket.get_ready_state() == WebSocketPeer.STATE_OPEN
	return is_open and _socket.get_current_outbound_buffered_amount() < BUFFER_BYTES >> 1


func _connect() -> void:
	_socket = WebSocketPeer.new()
	_socket.inbound_buffer_size = BUFFER_BYTES
	_socket.outbound_buffer_size = BUFFER_BYTES
	_socket.connect_to_url("ws://127.0.0.1:%d/stream" % _port)


func _start_server() -> void:
	if _command.is_empty():
		return
	if not _servers.has(_port):
		_servers[_port] = OS.create_process(_command, ["serve", "--port", str(_port), "--idle-exit", str(IDLE_EXIT)])
	elif not _complained and (_servers[_port] < 0 or not OS.is_process_running(_servers[_port])):
		_complained = true
		failed.emit('"%s serve --port %d" does not run. Install Lipwright, or set `command`.' % [_command, _port])


func _take(reply: Dictionary) -> void:
	match reply.type:
		"ready":
			controls = reply.controls
			is_ready = true
			started.emit()
		"error":
			failed.emit(reply.message)
		"interrupted":
			_interruptions -= 1
			_frames = reply.frames
		"frames" when _interruptions == 0:
			_frames.append_array(reply.frames)
