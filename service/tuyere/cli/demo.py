"""tuyere demo"""

from tuyere.cli.serve import LOOPBACK, Port, check_port


def demo(port: Port = 8000) -> None:
    """Serve simulated units with trained models. Nothing is kept, and no setting is read."""
    from tuyere.demo.server import serve_demo

    check_port(LOOPBACK, port)
    serve_demo(LOOPBACK, port)
