// The mean of each pixel's samples. A blit gives the same, but llvmpipe compiles the shader for
// that afresh in every process. This one file needs ES 3.1.
layout(location = 0) out vec4 o_color;
uniform highp sampler2DMS u_samples;

void main() {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < SAMPLES; i++) sum += texelFetch(u_samples, ivec2(gl_FragCoord.xy), i);
    o_color = sum / float(SAMPLES);
}
