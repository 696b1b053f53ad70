"""The demo's model: a small int8 network, trained on shapes that it draws itself."""
