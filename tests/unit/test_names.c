#include "model/operators.h"
#include "model/place.h"
#include "util/names.h"
#include "util/text.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void names_lose_what_tells_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *name, *function, *kernel;
    } cases[] = {
        {NULL, "", ""},
        {"saxpy", "saxpy", "saxpy"},
        {"void blur<float, 4>(float const*, int)", "blur", "blur"},
        {"std::vector<int> ns::Grid<int>::step(int) const", "ns::Grid::step", "step"},
        {"void (anonymous namespace)::scan<true>(int*)", "scan", "scan"},
        {"void apply<(Mode)1, ops::Relu<float> >(float*)", "apply", "apply<Relu>"},
        {"main::{lambda()#1}::operator()() const", "main", "main"},
        {"Stage::operator()(int)", "Stage::operator()", "operator()"},
        {"V<int>& V<int>::operator=<int, A<int> >(W<int> const&)", "V::operator=", "operator="},
        {"Ref<int>::operator unsigned int() const", "Ref::operator unsigned int",
         "operator unsigned int"},
        {"solve(int) [clone .cold]", "solve", "solve"},
        {"<module>", "<module>", "<module>"},
        {"Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD", "Memcpy HtoD"},
        {"broken<a<b", "broken", "broken"},
    };
    for (size_t i = 0; i < GS_COUNT(cases); i++) {
        assert_string_equal(gs_name_function(cases[i].name).text, cases[i].function);
        assert_string_equal(gs_name_kernel(cases[i].name).text, cases[i].kernel);
    }
}

static void a_long_name_is_cut_between_characters(void **state)
{
    (void)state;
    static char name[4001];
    for (size_t i = 0; i + 1 < sizeof name; i++)
        name[i] = "é"[i % 2];
    gs_name cut = gs_name_kernel(name), repaired = cut;
    gs_utf8_repair(repaired.text);
    assert_string_equal(cut.text, repaired.text);
    assert_in_range(strlen(cut.text), 50, 60);
    assert_true(gs_text_ends_with(cut.text, "..."));
}

static void a_place_gives_the_best_that_is_known(void **state)
{
    (void)state;
    gs_place place = {"C:\\src\\filter.cu", 88, "smooth", "app", 0x1a2b};
    assert_string_equal(gs_place_full_text(&place).text, "filter.cu:88 smooth()");
    place.file = NULL;
    assert_string_equal(gs_place_text(&place).text, "smooth()");
    assert_string_equal(gs_place_full_text(&place).text, "smooth() in app");
    place.function = NULL;
    assert_string_equal(gs_place_full_text(&place).text, "app+0x1a2b");
    place.module = NULL;
    assert_string_equal(gs_place_text(&place).text, "");
}

static void operators_are_named_as_by_pytorchs_profiler(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"mm", "mm"},
        {"mm_out", "mm"},
        {"where_self", "where"},
        {"sum_dim_IntList", "sum"},
        {"add__Tensor", "add_"},
        {"copy_", "copy_"},
        {"to_dtype_layout", "to"},
        {"to_device", "to"},
        {"to_sparse", "to_sparse"},
        {"_foreach_add__List", "_foreach_add_"},
        {"norm_ScalarOpt_dim", "norm"},
        {"gelu_backward_grad_input", "gelu_backward"},
        {"__and___Tensor", "__and__"},
        {"scatter__src", "scatter_"},
        {"scatter_reduce_two", "scatter_reduce"},
        {"arange_start_out", "arange"},
        {"_softmax_backward_data", "_softmax_backward_data"},
        {"lstm_data", "lstm"},
        {"unique_dim", "unique_dim"},
        {"unique_dim_out", "unique_dim"},
        {"numpy_T", "numpy_T"},
    };
    for (size_t i = 0; i < GS_COUNT(cases); i++) {
        char function[96];
        snprintf(function, sizeof function, "at::_ops::%s::redispatch(int)", cases[i][0]);
        gs_name name = gs_operator_dispatched(function);
        assert_true(gs_text_starts_with(name.text, "aten::"));
        assert_string_equal(name.text + strlen("aten::"), cases[i][1]);
    }
    assert_string_equal(gs_operator_dispatched("at::native::mm(int)").text, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_tells_nothing),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
        cmocka_unit_test(a_place_gives_the_best_that_is_known),
        cmocka_unit_test(operators_are_named_as_by_pytorchs_profiler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
