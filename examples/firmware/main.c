/* Runs a model with one input, emitted with `--name model`, on the bytes of the host's file
 * input.bin. It prints the first output and what the run cost. */
#include "board.h"
#include "model.h"

#if MODEL_INPUT_COUNT != 1
#error "this firmware fills exactly one input"
#endif

static MODEL_DEFINE_ARENA(arena);
static MODEL_DEFINE_STATE(state);
static int status;

static void infer(void)
{
    status = model_run(arena, state);
}

int main(void)
{
    model_reset(state);
    if (!board_read_file("input.bin", model_input_0(arena), MODEL_INPUT_0_BYTES)) {
        board_print_number("input.bin is missing, or its size is not", MODEL_INPUT_0_BYTES);
        return 2;
    }
    board_cost cost = board_measure(infer);
    board_print_bytes("output", model_output_0(arena), MODEL_OUTPUT_0_BYTES);
    board_print_number("instructions", board_instructions(cost.ticks));
    board_print_number("stack", cost.stack_bytes);
    return status;
}
