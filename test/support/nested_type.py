"""nested_type.py OPENING CLOSING DEPTH WIDTH: aliases up to !top, each of WIDTH of the last."""

import sys

opening, closing, depth, width = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
print("!t0 = f32")
for level in range(depth):
    print(f"!t{level + 1} = {opening}{', '.join([f'!t{level}'] * width)}{closing}")
print(f"!top = !t{depth}")
print(sys.stdin.read())
