"""Sends asio-server a fixed number of requests on four loopback connections, then has it quit."""
import socket
import sys

connections = [socket.create_connection(("127.0.0.1", int(sys.argv[1])), 60) for _ in range(4)]
for request in (b"h" * 20 + b"l" * 20) * 2:
    for connection in connections:
        connection.sendall(bytes([request]))
    for connection in connections:
        assert connection.recv(1) == bytes([request])
connections[0].sendall(b"q")
connections[0].recv(1)
