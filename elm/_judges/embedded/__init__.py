"""The default judge: a small encoder that reads, and smaller networks that choose."""
