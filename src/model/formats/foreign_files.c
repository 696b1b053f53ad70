/* Names the files that people bring by mistake, and says what to do next. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "model/formats/formats.h"

/* How far into a file a telling word is looked for. */
#define SEARCHED_BYTES ((size_t)1 << 16)
#define SHORT_TEXT_BYTES 1024

#define FROM_KERAS "; convert it with tf.lite.TFLiteConverter.from_keras_model"
#define FROM_PYTORCH "; export it to .tflite with litert-torch, or to .circle with tico"

typedef struct file_kind {
    size_t offset;
    const char *signature;
    const char *word; /* must also occur near either end; may be NULL */
    const char *advice;
} file_kind;

static const file_kind kinds[] = {
    {0, "\x89HDF\r\n", NULL, "is a Keras (HDF5) model" FROM_KERAS},
    {0, "PK\3\4", "model.weights.h5", "is a Keras model" FROM_KERAS},
    {0, "PK\3\4", "data.pkl", "is a PyTorch file" FROM_PYTORCH},
    {0, "PK\3\4", "archive_format", "is a PyTorch exported program" FROM_PYTORCH},
    {0, "PK\3\4", ".npy", "is a NumPy archive, not a model"},
    {0, "PK\3\4", NULL, "is a zip archive; unpack it, and give the model inside"},
    {2, "PK\3\4", NULL, "is a MediaPipe task bundle; unzip it, and give a .tflite from inside"},
    {4, "PK\3\4", NULL, "is a MediaPipe task bundle; unzip it, and give a .tflite from inside"},
    {0, "\x80\x02\x8a\x0a\x6c\xfc", NULL, "is a PyTorch file" FROM_PYTORCH},
    {0, "\x80", "torch", "is a pickled PyTorch object" FROM_PYTORCH},
    {8, "{\"", "data_offsets", "holds safetensors weights, without a graph" FROM_PYTORCH},
    {4, "ET12", NULL, "is an ExecuTorch program; give the .tosa that its Arm back end can dump"},
    {4, "ORTM", NULL, "is an ONNX Runtime model; convert the original .onnx with onnx2tf"},
    {0, "GGUF", NULL, "is a GGUF model, which llama.cpp runs; wanted TFLite, Circle or TOSA"},
    {0, "\x08\x01\x12", "serve",
     "is a TensorFlow SavedModel; convert its folder with tf.lite.TFLiteConverter"},
    {0, "\n", "Placeholder",
     "is a frozen TensorFlow graph; convert it with tf.compat.v1.lite.TFLiteConverter"},
    {0, "\x1f\x8b", NULL, "is compressed; unpack it with gunzip or tar"},
    {1, "7zXZ", NULL, "is compressed; unpack it with unxz or tar"},
    {0, "\x28\xb5\x2f\xfd", NULL, "is compressed; unpack it with unzstd or tar"},
    {257, "ustar", NULL, "is a tar archive; unpack it, and give the model inside"},
    {0, "\x93NUMPY", NULL, "is a NumPy array, not a model; give inputs with -i"},
    {0, "\x89PNG", NULL, "is a picture, not a model; give inputs with -i"},
    {0, "\xff\xd8\xff", NULL, "is a picture, not a model; give inputs with -i"},
    {0, "", "0x54, 0x46, 0x4c, 0x33",
     "is a TFLite model written as a C array; turn its bytes back into a file with xxd -r -p"},
};

static bool has_at(tn_bytes bytes, size_t offset, const char *word)
{
    size_t length = strlen(word);
    return offset <= bytes.size && length <= bytes.size - offset &&
           memcmp(bytes.data + offset, word, length) == 0;
}

static bool has_near_an_end(tn_bytes bytes, const char *word)
{
    for (size_t i = 0; i < SEARCHED_BYTES && i < bytes.size; i++)
        if (has_at(bytes, i, word) || has_at(bytes, bytes.size - 1 - i, word))
            return true;
    return false;
}

static bool is_markup(tn_bytes bytes)
{
    static const char *const openings[] = {"<!doctype", "<html", "<head", "<?xml", "<!--"};
    size_t at = has_at(bytes, 0, "\xef\xbb\xbf") ? 3 : 0;
    while (at < bytes.size && isspace(bytes.data[at]))
        at++;
    for (size_t i = 0; i < TN_COUNT_OF(openings); i++) {
        size_t length = strlen(openings[i]);
        if (length <= bytes.size - at &&
            strncasecmp((const char *)bytes.data + at, openings[i], length) == 0)
            return true;
    }
    return false;
}

static bool is_short_text(tn_bytes bytes)
{
    size_t length = 0;
    while (length < bytes.size && length < SHORT_TEXT_BYTES &&
           (isprint(bytes.data[length]) || isspace(bytes.data[length])))
        length++;
    return length == bytes.size;
}

/* A ModelProto opens with a small ir_version, and then one of its fields 2 to 7. */
static bool is_onnx(tn_bytes bytes)
{
    return bytes.size > 8 && bytes.data[0] == 0x08 && bytes.data[1] >= 3 && bytes.data[1] < 32 &&
           bytes.data[2] && strchr("\x12\x1a\x22\x28\x32\x3a", bytes.data[2]);
}

const char *tn_failed_download_advice(tn_bytes bytes)
{
    if (bytes.size == 0)
        return "is empty";
    if (has_at(bytes, 0, "version https://git-lfs"))
        return "is a Git LFS pointer; fetch the file itself with `git lfs pull`";
    if (is_markup(bytes))
        return "is a web page (HTML or XML); download the file again, from its raw link";
    return NULL;
}

const char *tn_foreign_file_advice(tn_bytes bytes)
{
    const char *advice = tn_failed_download_advice(bytes);
    if (!advice && is_onnx(bytes))
        advice = "is an ONNX model; convert it to .tflite with onnx2tf";
    for (const file_kind *kind = kinds; !advice && kind < kinds + TN_COUNT_OF(kinds); kind++)
        if (has_at(bytes, kind->offset, kind->signature) &&
            (!kind->word || has_near_an_end(bytes, kind->word)))
            advice = kind->advice;
    if (!advice && is_short_text(bytes))
        advice = "is not a TFLite, Circle or TOSA model but a short text, perhaps a server's error "
                 "message; read it, and download the model again";
    return advice;
}
