"""The part of OpenGL that we use, for whichever context is current.

pyglet's bindings cannot serve: they check for a context of pyglet's own, and importing them fixes
its window system for the whole process. A test compares these tables with them.
"""

from ctypes import c_ubyte

from engine.gpu.current import gl_function_address
from engine.gpu.linking import Library

_SIGNATURES = {
    "u:": "glCreateProgram glGetError",
    "v:": "glEndConditionalRender glFinish glFlush",
    "s:u": "glGetString",
    "u:u": "glCheckFramebufferStatus glCreateShader",
    "b:u": "glUnmapBuffer",
    "v:b": "glDepthMask",
    "v:u": "glActiveTexture glBindVertexArray glClear glCompileShader glCullFace"
    " glDeleteProgram glDeleteShader glDepthFunc glDisable glEnable"
    " glEnableVertexAttribArray glFrontFace glGenerateMipmap glLinkProgram"
    " glEndQuery glReadBuffer glUseProgram",
    "i:up": "glGetUniformLocation",
    "s:uu": "glGetStringi",
    "u:up": "glGetUniformBlockIndex",
    "v:ff": "glPolygonOffset",
    "v:if": "glUniform1f",
    "v:ii": "glUniform1i",
    "v:ip": "glDeleteBuffers glDeleteFramebuffers glDeleteRenderbuffers glDeleteSamplers"
    " glDeleteTextures glDeleteVertexArrays glDrawBuffers glGenBuffers"
    " glGenFramebuffers glGenRenderbuffers glGenSamplers glGenTextures"
    " glGenVertexArrays glGenQueries glDeleteQueries",
    "v:ui": "glPixelStorei",
    "v:up": "glGetIntegerv",
    "v:uu": "glAttachShader glBindBuffer glBindFramebuffer glBindRenderbuffer glBindSampler"
    " glBindTexture glBlendFunc glPolygonMode glVertexAttribDivisor"
    " glBeginQuery glBeginConditionalRender",
    "v:iip": "glUniform1fv glUniform1iv glUniform2fv glUniform3fv glUniform4fv",
    "v:iff": "glUniform2f",
    "v:uip": "glClearBufferuiv",
    "v:uuf": "glSamplerParameterf",
    "v:uui": "glSamplerParameteri glTexParameteri",
    "v:uup": "glGetProgramiv glGetRenderbufferParameteriv glGetShaderiv glGetQueryObjectiv",
    "v:uuu": "glBindBufferBase glUniformBlockBinding",
    "v:bbbb": "glColorMask",
    "v:ffff": "glClearColor",
    "v:ifff": "glUniform3f",
    "v:iibp": "glUniformMatrix3fv glUniformMatrix3x2fv glUniformMatrix4fv",
    "v:iiii": "glScissor glViewport",
    "v:uipp": "glGetProgramInfoLog glGetShaderInfoLog glShaderSource",
    "p:uzzu": "glMapBufferRange",
    "v:uuuu": "glFramebufferRenderbuffer",
    "v:uzpu": "glBufferData",
    "v:uzzp": "glBufferSubData glGetBufferSubData",
    "v:iffff": "glUniform4f",
    "v:uiuii": "glRenderbufferStorageMultisample",
    "v:uiupi": "glDrawElementsInstanced",
    "v:upupi": "glMultiDrawElements glMultiDrawElementsEXT",
    "v:uuuii": "glFramebufferTextureLayer",
    "v:uuuip": "glGetInternalformativ",
    "v:uuuui": "glFramebufferTexture2D",
    "v:uiupiu": "glDrawElementsInstancedBaseInstance",
    "v:uiubip": "glVertexAttribPointer",
    "v:uiuiib": "glTexImage2DMultisample",
    "v:iiiiuup": "glReadPixels",
    "v:uuipppp": "glGetActiveUniform",
    "v:uiiiiiuup": "glTexImage2D glTexSubImage2D",
    "v:iiiiiiiiuu": "glBlitFramebuffer",
    "v:uiiiiiiuup": "glTexImage3D",
}


class _OpenGL(Library):
    GLubyte = c_ubyte

    GL_ACTIVE_UNIFORMS = 0x8B86
    GL_ANY_SAMPLES_PASSED = 0x8C2F
    GL_ARRAY_BUFFER = 0x8892
    GL_BACK = 0x0405
    GL_BLEND = 0x0BE2
    GL_BOOL = 0x8B56
    GL_CCW = 0x0901
    GL_CLAMP_TO_EDGE = 0x812F
    GL_COLOR = 0x1800
    GL_COLOR_ATTACHMENT0 = 0x8CE0
    GL_COLOR_BUFFER_BIT = 0x4000
    GL_COMPARE_REF_TO_TEXTURE = 0x884E
    GL_COMPILE_STATUS = 0x8B81
    GL_COPY_WRITE_BUFFER = 0x8F37
    GL_CULL_FACE = 0x0B44
    GL_CW = 0x0900
    GL_DEPTH_ATTACHMENT = 0x8D00
    GL_DEPTH_BUFFER_BIT = 0x0100
    GL_DEPTH_CLAMP = 0x864F
    GL_DEPTH_COMPONENT = 0x1902
    GL_DEPTH_COMPONENT16 = 0x81A5
    GL_DEPTH_COMPONENT32F = 0x8CAC
    GL_DEPTH_TEST = 0x0B71
    GL_DITHER = 0x0BD0
    GL_DRAW_FRAMEBUFFER = 0x8CA9
    GL_ELEMENT_ARRAY_BUFFER = 0x8893
    GL_EXTENSIONS = 0x1F03
    GL_FILL = 0x1B02
    GL_FLOAT = 0x1406
    GL_FLOAT_MAT3 = 0x8B5B
    GL_FLOAT_MAT3x2 = 0x8B67
    GL_FLOAT_MAT4 = 0x8B5C
    GL_FLOAT_VEC2 = 0x8B50
    GL_FLOAT_VEC3 = 0x8B51
    GL_FLOAT_VEC4 = 0x8B52
    GL_FRAGMENT_SHADER = 0x8B30
    GL_FRAMEBUFFER = 0x8D40
    GL_FRAMEBUFFER_COMPLETE = 0x8CD5
    GL_FRAMEBUFFER_SRGB = 0x8DB9
    GL_FRONT = 0x0404
    GL_FRONT_AND_BACK = 0x0408
    GL_INT = 0x1404
    GL_INVALID_INDEX = 0xFFFFFFFF
    GL_LEQUAL = 0x0203
    GL_LINE = 0x1B01
    GL_LINEAR = 0x2601
    GL_LINEAR_MIPMAP_LINEAR = 0x2703
    GL_LINES = 0x0001
    GL_LINK_STATUS = 0x8B82
    GL_MAP_INVALIDATE_BUFFER_BIT = 0x0008
    GL_MAP_WRITE_BIT = 0x0002
    GL_MAX_ARRAY_TEXTURE_LAYERS = 0x88FF
    GL_MAX_COLOR_TEXTURE_SAMPLES = 0x910E
    GL_MAX_SAMPLES = 0x8D57
    GL_MAX_TEXTURE_MAX_ANISOTROPY = 0x84FF
    GL_MAX_TEXTURE_SIZE = 0x0D33
    GL_MIRRORED_REPEAT = 0x8370
    GL_NEAREST = 0x2600
    GL_NEAREST_MIPMAP_LINEAR = 0x2702
    GL_NONE = 0x0000
    GL_NUM_EXTENSIONS = 0x821D
    GL_ONE = 0x0001
    GL_ONE_MINUS_SRC_ALPHA = 0x0303
    GL_ONE_MINUS_SRC_COLOR = 0x0301
    GL_OUT_OF_MEMORY = 0x0505
    GL_PACK_ALIGNMENT = 0x0D05
    GL_PIXEL_PACK_BUFFER = 0x88EB
    GL_POINTS = 0x0000
    GL_POLYGON_OFFSET_FILL = 0x8037
    GL_POLYGON_OFFSET_LINE = 0x2A02
    GL_PROGRAM_POINT_SIZE = 0x8642
    GL_QUERY_RESULT_AVAILABLE = 0x8867
    GL_QUERY_WAIT = 0x8E13
    GL_R32F = 0x822E
    GL_R8 = 0x8229
    GL_READ_FRAMEBUFFER = 0x8CA8
    GL_RED = 0x1903
    GL_RENDERBUFFER = 0x8D41
    GL_RENDERBUFFER_SAMPLES = 0x8CAB
    GL_RENDERER = 0x1F01
    GL_REPEAT = 0x2901
    GL_RG32UI = 0x823C
    GL_RGBA = 0x1908
    GL_RGBA16F = 0x881A
    GL_RGBA32F = 0x8814
    GL_RGBA32UI = 0x8D70
    GL_RGBA8 = 0x8058
    GL_RGBA_INTEGER = 0x8D99
    GL_RG_INTEGER = 0x8228
    GL_SAMPLER_2D = 0x8B5E
    GL_SAMPLER_2D_ARRAY = 0x8DC1
    GL_SAMPLER_2D_ARRAY_SHADOW = 0x8DC4
    GL_SAMPLER_2D_MULTISAMPLE = 0x9108
    GL_SAMPLER_2D_SHADOW = 0x8B62
    GL_SAMPLER_3D = 0x8B5F
    GL_SAMPLER_CUBE = 0x8B60
    GL_SAMPLES = 0x80A9
    GL_SAMPLE_ALPHA_TO_COVERAGE = 0x809E
    GL_SAMPLE_ALPHA_TO_ONE = 0x809F
    GL_SCISSOR_TEST = 0x0C11
    GL_SRC_COLOR = 0x0300
    GL_SRGB8_ALPHA8 = 0x8C43
    GL_STATIC_DRAW = 0x88E4
    GL_STREAM_DRAW = 0x88E0
    GL_STREAM_READ = 0x88E1
    GL_TEXTURE0 = 0x84C0
    GL_TEXTURE_2D = 0x0DE1
    GL_TEXTURE_2D_ARRAY = 0x8C1A
    GL_TEXTURE_2D_MULTISAMPLE = 0x9100
    GL_TEXTURE_BASE_LEVEL = 0x813C
    GL_TEXTURE_COMPARE_MODE = 0x884C
    GL_TEXTURE_CUBE_MAP = 0x8513
    GL_TEXTURE_CUBE_MAP_POSITIVE_X = 0x8515
    GL_TEXTURE_CUBE_MAP_SEAMLESS = 0x884F
    GL_TEXTURE_LOD_BIAS = 0x8501
    GL_TEXTURE_MAG_FILTER = 0x2800
    GL_TEXTURE_MAX_ANISOTROPY = 0x84FE
    GL_TEXTURE_MAX_LEVEL = 0x813D
    GL_TEXTURE_MAX_LOD = 0x813B
    GL_TEXTURE_MIN_FILTER = 0x2801
    GL_TEXTURE_WRAP_S = 0x2802
    GL_TEXTURE_WRAP_T = 0x2803
    GL_TIME_ELAPSED = 0x88BF
    GL_TRIANGLES = 0x0004
    GL_UNIFORM_BUFFER = 0x8A11
    GL_UNPACK_ALIGNMENT = 0x0CF5
    GL_UNSIGNED_BYTE = 0x1401
    GL_UNSIGNED_INT = 0x1405
    GL_UNSIGNED_INT_SAMPLER_2D = 0x8DD2
    GL_UNSIGNED_SHORT = 0x1403
    GL_VENDOR = 0x1F00
    GL_VERSION = 0x1F02
    GL_VERTEX_SHADER = 0x8B31
    GL_ZERO = 0x0000


_FOR_EACH_DRAW = "glBindVertexArray glDrawElementsInstancedBaseInstance"
gl = _OpenGL(gl_function_address, _SIGNATURES, _FOR_EACH_DRAW)
