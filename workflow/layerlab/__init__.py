"""How deep and how wide should a dense network be, and is a network worth it?"""
