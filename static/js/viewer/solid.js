// The 3D view. Light only shades a colour and never tints it, so the legend still reads true.
import { EYE, cellUnder, geometryOf, rotationOf } from "./geometry.js";

const FILL = 0.97; // of the stage's shorter side

const VERTEX = `#version 300 es
in vec3 points, normals, places;
uniform mat3 turn;
uniform vec2 size, shift;
out vec3 normal, place;
void main() {
  vec3 seen = turn * points;
  float away = 1.0 - seen.z / ${EYE}.0;
  normal = turn * normalize(normals);
  place = places;
  gl_Position = vec4(seen.xy * size + shift * away, -0.5 * seen.z * away, away);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
in vec3 normal, place;
uniform sampler2D layer;
uniform bool closed;
out vec4 colour;
const vec3 KEY = normalize(vec3(-0.5, 0.6, 0.75));
void main() {
  vec2 at = vec2(place.x, closed ? atan(place.z, place.y) / 6.2831853 : place.y);
  vec3 skin = gl_FrontFacing ? textureLod(layer, at, 0.0).rgb : vec3(0.8, 0.81, 0.83);
  vec3 n = normalize(gl_FrontFacing ? normal : -normal);
  float light = 0.56 + 0.32 * max(dot(n, KEY), 0.0) + 0.20 * sqrt(max(n.z, 0.0));
  float mirror = max(dot(n, normalize(KEY + vec3(0.0, 0.0, 1.0))), 0.0);
  float shine = 0.26 * pow(mirror, 110.0) + 0.05 * pow(mirror, 14.0);
  colour = vec4(skin * light + shine + 0.12 * pow(1.0 - abs(n.z), 3.0), 1.0);
}`;

function useProgram(gl) {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  return program;
}

function upload(gl, program, geometry) {
  for (const name of ["points", "normals", "places"]) {
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, geometry[name], gl.STATIC_DRAW);
    const location = gl.getAttribLocation(program, name);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, 3, gl.FLOAT, false, 0, 0);
  }
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, geometry.faces, gl.STATIC_DRAW);
}

// Null without a mesh or without WebGL.
export function solidView(canvas, fruit) {
  const gl = fruit.mesh && canvas.getContext("webgl2", { preserveDrawingBuffer: true });
  if (!gl) return null;
  const geometry = geometryOf(fruit);
  const program = useProgram(gl);
  const uniform = (name) => gl.getUniformLocation(program, name);
  upload(gl, program, geometry);
  gl.enable(gl.DEPTH_TEST);
  gl.uniform1i(uniform("closed"), fruit.mesh.closed);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
  if (!fruit.mesh.closed) gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);

  const radiusPx = ({ zoom }) => (zoom * FILL * Math.min(canvas.clientWidth, canvas.clientHeight)) / 2;

  return {
    canvas,
    home: fruit.mesh.closed ? { yaw: 0, pitch: 0.3 } : { yaw: 0, pitch: 0 },
    show({ data, width, height }) {
      const bytes = new Uint8Array(data.buffer);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
    },
    draw(pose) {
      const [across, down] = [2 / canvas.clientWidth, 2 / canvas.clientHeight];
      gl.viewport(0, 0, canvas.width, canvas.height);
      gl.uniformMatrix3fv(uniform("turn"), false, rotationOf(pose));
      gl.uniform2f(uniform("size"), radiusPx(pose) * across, radiusPx(pose) * down);
      gl.uniform2f(uniform("shift"), pose.x * across, -pose.y * down);
      gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
      gl.drawElements(gl.TRIANGLES, geometry.faces.length, gl.UNSIGNED_INT, 0);
    },
    cellAt: (pose, x, y) =>
      cellUnder(fruit, geometry, rotationOf(pose), x / radiusPx(pose), -y / radiusPx(pose)),
  };
}
