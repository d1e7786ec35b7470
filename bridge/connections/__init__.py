"""How the bridge reaches its controllers: by direct calls or over ZeroMQ."""
