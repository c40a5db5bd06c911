// The share of a pixel that a masked material covers.
//
// A mipmap's alpha is the mean over a pixel, and cutting that at a threshold thins leaves to nothing
// with distance. So the cut is made on the image's first level, FINE_ALPHA, which covers the right
// share on average but is noisy. If the image is all clear or solid, the mean has no noise and is the
// share itself: adding its difference from the fine lookup turns one into the other.

#ifdef ALPHA_MASK
// Jimenez, "Next Generation Post Processing in Call of Duty", 2014. It repeats every 64 pixels, so
// that a shadow map can slide; the surface's own place keeps layers from covering the same pixels.
float dither(float variety) {
    float own = dot(UV0, vec2(1.7, 2.3)) + dot(v_offset + u_eye, vec3(3.1, 4.3, 3.7));
    vec2 pixel = mod(floor(gl_FragCoord.xy), 64.0);
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))) + variety * own);
}

// From 0 to 1 in steps of one sample. Unless a user changed it, `alpha` is `factor` times `mean`,
// the alpha of the maps.
float cutout(float alpha, float factor, float mean, float cutoff) {
    float noise = 0.0, busy = 0.0, width = 1e9;
#ifdef FINE_ALPHA
    float fine = FINE_ALPHA;
    alpha = factor * fine;
    width = 2.0 * min(cutoff, factor - cutoff);  // So that clear stays clear, and solid solid.
#ifdef HARD_ALPHA
    noise = width > 0.0 ? fine - mean : 0.0;
    busy = saturate(length(fwidth(FINE_TEXELS)) - 1.5) * saturate(64.0 * abs(noise) + 4.0 * fwidth(fine));
#endif
#endif
#ifdef PASS_GEOMETRY
    return step(cutoff, alpha);
#else
    width = max(min(fwidth(alpha) * (1.0 + 4.0 * busy), width), 1e-6);
    float cover = saturate(saturate((alpha - cutoff + 1e-6) / width + 0.5) - noise);
#ifdef PASS_DEPTH
    return step(0.999, cover);  // Only where the colour pass is sure to cover all.
#endif
    // An edge is rounded to the nearest step, and detail finer than a pixel is dithered.
    float unresolved = busy * (1.0 - smoothstep(0.6, 1.0, fwidth(mean)));
    float steps = float(COVERAGE_STEPS);
    return floor(cover * steps + 0.5 + 0.99 * (dither(1.0) - 0.5) * unresolved) / steps;
#endif
}

// The alpha that has so much of the pixel drawn. Alpha to coverage gives every layer of leaves the
// same samples, so that they never add up: where a shader can, it picks its own.
float cover_samples(float cover) {
#if defined(GL_ARB_sample_shading) && COVERAGE_STEPS > 1 && COVERAGE_STEPS < 32
    int run = (1 << int(cover * float(COVERAGE_STEPS) + 0.5)) - 1;
    int turn = int(dither(7.0) * float(COVERAGE_STEPS));
    gl_SampleMask[0] = run << turn | run >> (COVERAGE_STEPS - turn);
    return 1.0;
#else
    return cover;
#endif
}
#endif
