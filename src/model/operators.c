/* A function's name is the operator's and the overload's, joined by the same underscore that joins
 * their words: `add_.Tensor` is add__Tensor, and `where.self` is where_self. An operator has no
 * capitals. The overloads that have none either are listed here, as of PyTorch 2.12. */
#include "model/operators.h"

#include "util/numbers.h"
#include "util/text.h"

#include <string.h>

/* Of any operator. Each may be followed by `_out`, or by a word with a capital and what follows. */
static const char overloads[] =
    " a all array atol_rtol_float atol_rtol_tensor beta bin_ct bins_tensor ccol_row_value "
    "ccol_row_value_size center comp_plain_value comp_plain_value_size correction "
    "correction_names crow_col_value crow_col_value_size decimals deprecated dim dim_dtype "
    "dim_int dim_max dim_min dim_values dimname dimname_src dimname_stable dimname_value "
    "dimname_values dimname_values_stable dims dtype dtype_layout dx eigenvalues ellipsis_idx "
    "float float_float from generator generator_with_names grad_input indexing indices_size "
    "input int int_bins intlist low low_dtype low_generator low_generator_dtype m memory_format "
    "msg n_scalar named_out_dim names names_dim names_dim_max names_dim_min names_dim_values "
    "names_dtype no_stats ord_str other other_scalar out_ out_mode out_rcond_tensor "
    "out_tol_tensor output output_mask p_str padding padding_idx periodic periodic_alpha "
    "periodic_alpha_beta rcond_tensor result scalararray scalarint scalarrayarray scalarrayint "
    "sections self self_int self_scalar source sparse_dim src stable start start_step step "
    "str_ord tensor_indices_or_sections tensor_lr tensor_qparams tensorarray tensorarrayint "
    "tol_tensor two unary using_ints using_names value value_reduce values values_stable vec x "
    "x_scalar ";

/* These would cut more operators' names short than they mend. */
static const char rare_overloads[] =
    " _flash_attention_forward.quantized _linalg_slogdet.sign "
    "_scaled_dot_product_flash_attention.quantized _sparse_mm.reduce bernoulli.p "
    "dequantize.tensors gru.data linalg_eigh.eigvals linalg_inv_ex.inverse lstm.data "
    "nanquantile.scalar quantile.scalar quantize_per_tensor.tensors random.to random_.to "
    "rnn_relu.data rnn_tanh.data scatter.reduce scatter_.reduce sparse_coo_tensor.indices "
    "sparse_coo_tensor.size split.sizes tensor_split.indices to.device ";

/* Operators that only look as if they had an overload. */
static const char whole_names[] =
    " _add_batch_dim _cast_Byte _cast_Char _cast_Double _cast_Float _cast_Half _cast_Int "
    "_cast_Long _cast_Short _copy_from "
    "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams _nested_get_values "
    "_remove_batch_dim _resize_output _sparse_compressed_tensor_with_dims "
    "_sparse_coo_tensor_with_dims _values affine_grid_generator cudnn_affine_grid_generator "
    "dense_dim matrix_H mkldnn_linear_backward_input norm_except_dim numpy_T refine_names "
    "sparse_dim take_along_dim unique_dim ";

static bool is_listed(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void drop_overload(char *name)
{
    if (is_listed(whole_names, name))
        return;
    size_t capital = strcspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (name[capital] && capital && name[capital - 1] == '_')
        name[capital - 1] = '\0';
    if (gs_text_ends_with(name, "_out"))
        name[strlen(name) - strlen("_out")] = '\0';
    if (!*name || is_listed(whole_names, name))
        return;
    for (char *joint = name; (joint = strchr(joint + 1, '_'));) {
        *joint = '.';
        bool found = is_listed(overloads, joint + 1) || is_listed(rare_overloads, name);
        *joint = found ? '\0' : '_';
        if (found)
            return;
    }
}

static gs_name name_after(const char *function, const char *scope)
{
    static const char word[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    gs_name name = {""};
    if (!gs_text_starts_with(function, scope))
        return name;
    function += strlen(scope);
    size_t length = strspn(function, word);
    (void)snprintf(name.text, sizeof name.text, "aten::%.*s", (int)gs_min((int64_t)length, 88),
                   function);
    drop_overload(name.text + strlen("aten::"));
    return name;
}

gs_name gs_operator_dispatched(const char *function)
{
    return name_after(function, "at::_ops::");
}

gs_name gs_operator_recorded(const char *function)
{
    return name_after(function, "torch::autograd::VariableType::(anonymous namespace)::");
}
