// Calls the per-operator interface as a program written for Arm's v0.80.1 does.
#include <vector>

#include <operators.h>
#include <types.h>

static tosa_tensor_t tensor_of(std::vector<float> &data, std::vector<int32_t> &shape)
{
    tosa_tensor_t tensor;
    tensor.shape = shape.data();
    tensor.num_dims = static_cast<int32_t>(shape.size());
    tensor.data_type = tosa_datatype_fp32_t;
    tensor.data = reinterpret_cast<uint8_t *>(data.data());
    tensor.size = data.size() * sizeof(float);
    return tensor;
}

int main()
{
    std::vector<int32_t> wide = {1, 1, 2, 1}, narrow = {1, 1, 1, 1};
    std::vector<float> x = {1, 4}, y(2), mean(1);
    tosa_tensor_t input = tensor_of(x, wide), output = tensor_of(mean, narrow);
    if (tosa_run_add(input, input, tensor_of(y, wide), {}) != tosa_status_valid || y[1] != 8)
        return 1;

    const int32_t kernel[2] = {1, 2}, stride[2] = {8193, 1}, pad[4] = {0, 0, 0, 0};
    auto pool = [&](const func_ctx_t &context) {
        return tosa_run_avg_pool2d(input, kernel, stride, pad, tosa_acc_size_fp32_t, 0, 0, output,
                                   context);
    };
    func_ctx_t context;
    if (pool(func_ctx_t{}) != tosa_status_valid || pool(context) != tosa_status_valid ||
        mean[0] != 2.5f)
        return 2;
    context.func_config.tosa_level = func_config_t::EIGHTK;
    if (pool(context) != tosa_status_unpredictable ||
        !(context.func_config.tosa_level != func_config_t::NONE))
        return 3;
    context.func_config.tosa_level.MAX_STRIDE = 8193;
    return pool(context) == tosa_status_valid ? 0 : 4;
}
