/* Prints what the model says of each call of a trace, divided by tabs: its thread, what it
 * launched and for how long, its operator, function and backward step, the thread that waits for
 * it, and the lines of backward(), of the forward operation and of the call's site. */
#include "import/source.h"
#include "model/backward.h"
#include "model/build.h"
#include "model/place.h"

#include <inttypes.h>
#include <stdio.h>

static gs_place_label line_of(const gs_model *model, uint32_t stack)
{
    return gs_place_text(&model->sites.list.at[gs_sites_index(&model->sites, stack)].place);
}

static void print_stack(const gs_model *model, const gs_call *call)
{
    static gs_stack stack;
    gs_stack_read(&stack, &model->sites.stacks, call->stack, NULL, NULL);
    gs_name outermost = {""};
    for (size_t i = stack.depth; i-- > 0 && !*outermost.text;)
        outermost = gs_stack_level_operator(&stack.at[i]);
    size_t level = gs_stack_users_level(&stack);
    const gs_symbol *symbol = level < stack.depth ? stack.at[level].symbol : &(gs_symbol){""};
    printf("%s\t%s%s%s\t%s\t", outermost.text, symbol->scope ? symbol->scope : "",
           symbol->scope ? "." : "", symbol->function, gs_stack_backward_step(&stack).text);
}

static void print_call(const gs_model *model, uint32_t index)
{
    const gs_trace *trace = model->trace;
    const gs_call *call = &trace->calls.at[index];
    const gs_op *op = call->op == GS_NONE ? NULL : &trace->ops.at[call->op];
    printf("%" PRId64 "\t%s\t%" PRId64 "\t", trace->threads.at[call->thread].id,
           op ? gs_shape_text(gs_op_shape(trace, op)).text : "", op ? op->end - op->start : 0);
    print_stack(model, call);
    gs_backward backward = gs_model_backward(model, index);
    printf("%" PRId64 "\t%s\t%s\t%s\n",
           backward.thread == GS_NONE ? 0 : trace->threads.at[backward.thread].id,
           line_of(model, backward.stack).text, line_of(model, backward.forward).text,
           gs_place_text(&gs_model_site(model, index)->place).text);
}

int main(int argc, char **argv)
{
    gs_error error = {0};
    gs_source source;
    if (argc != 2 || gs_source_open(&source, argv[1], &error) < 0)
        return 2;
    gs_trace *trace = gs_source_load(&source, 0, &error);
    gs_settings settings = GS_SETTINGS_DEFAULT;
    gs_model model = {0};
    bool built = trace && gs_model_build(&model, trace, &settings, NULL, &error) == 0;
    for (uint32_t i = 0; built && i < trace->calls.count; i++)
        print_call(&model, i);
    gs_model_free(&model);
    gs_trace_free(trace);
    gs_source_free(&source);
    return !built;
}
