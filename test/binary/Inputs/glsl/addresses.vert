#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { vec4 value; Node next; };
layout(push_constant) uniform P { Node head; int count; };
layout(location = 0, xfb_buffer = 1, xfb_offset = 4, xfb_stride = 8) out float height;
layout(location = 1, component = 2) flat out int steps;
vec4 sum(Node node) {
  vec4 total = vec4(0);
  for (steps = 0; steps < count; ++steps, node = node.next) total += node.value;
  return total;
}
void main() { gl_Position = sum(head); height = 2.0; }
