"""Cameras on loopback: MJPEG over HTTP, and RTSP from MediaMTX."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2


def mjpeg_part(picture):
    """An image, or bytes that pass for one, as one part of an MJPEG stream."""
    jpeg = picture if isinstance(picture, bytes) else cv2.imencode(".jpg", picture)[1].tobytes()
    heading = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
    return heading.encode() + jpeg + b"\r\n"


@contextmanager
def mjpeg_camera(*connections, pause=0.02):
    """Yields a URL. Each caller gets the next iterable of parts; any later one gets a 404."""
    scripts = iter(connections)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (parts := next(scripts, None)) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                for part in parts:
                    self.wfile.write(part)
                    time.sleep(pause)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/video"
        finally:
            server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def rtsp_server(folder, port):
    """MediaMTX with nothing but RTSP over TCP. Yields its address."""
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
    settings |= dict(rtspAddress=f"127.0.0.1:{port}", rtspTransports=["tcp"], logLevel="error")
    (folder / "mediamtx.yml").write_text(json.dumps(settings | {"paths": {"all_others": {}}}))
    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield f"rtsp://127.0.0.1:{port}"
        finally:
            server.kill()


@contextmanager
def publishing(url, images, rate=25):
    """Sends the images to an RTSP server as H.264, over and over, at their own pace."""
    done = threading.Event()
    container = av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"})
    options = {"preset": "ultrafast", "tune": "zerolatency", "g": "5"}
    stream = container.add_stream("libx264", rate, options)
    stream.height, stream.width = images[0].shape[:2]
    container.start_encoding()

    def publish():
        began, count = time.monotonic(), 0
        with suppress(av.FFmpegError), container:
            while not done.wait(began + count / rate - time.monotonic()):
                picture = av.VideoFrame.from_ndarray(images[count % len(images)], "bgr24")
                picture.pts, count = count, count + 1
                container.mux(stream.encode(picture))

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
