-- One row per definition (kernel) and label. The collection and model labels come from the source. The other labels are
-- derived by rule from the words in a definition's name and tags, so some may be wrong.
-- Grain: definition, label_kind, label
-- Storage: view
-- label_kind: collection, model, pass, precision or operation.
-- label: A pass is forward or backward. A precision is nvfp4 or fp8 if the name or tags say so, else the narrowest floating type of the inputs, if any. A fused kernel has several operations, and a kernel that matches no rule has `other`.
with rules (label_kind, label, words) as (
    values
        ('operation', 'attention', 'attention attn gqa mla mha mqa sdpa'),
        ('operation', 'gemm', 'gemm gemv matmul bmm linear projection proj'),
        ('operation', 'moe', 'moe expert router'),
        ('operation', 'normalization', 'normalization norm rmsnorm layernorm groupnorm batchnorm prenorm grn'),
        ('operation', 'rope', 'rope rotary'),
        ('operation', 'mlp', 'mlp ffn feedforward swiglu geglu'),
        ('operation', 'ssm', 'ssm mamba hyena rwkv delta_rule'),
        ('operation', 'convolution', 'convolution conv convnext convnextv resnet unet'),
        ('operation', 'activation', 'activation softmax gelu silu relu tanh'),
        ('operation', 'transformer_block', 'transformer decoder_layer encoder_layer decoder_block complete_layer'),
        ('pass', 'backward', 'backward bwd'),
        ('precision', 'nvfp4', 'nvfp4'),
        ('precision', 'fp8', 'fp8')
),

-- `model:` tags are not searched for words: a model whose name ends in fp8 also has bf16 kernels.
described as (
    select
        definition,
        list_append(kernels.collections, known.collection) as collections,
        model,
        array_to_string(dtypes, ' ') as input_types,
        regexp_split_to_array(
            lower(concat_ws(' ', definition, array_to_string([tag for tag in tags if tag not like 'model:%'], ' '))),
            '[^a-z0-9]+'
        ) as own_words
    from core.known_definitions as known
    left join core.kernels using (definition)
    left join core.current_definitions using (definition)
),

-- A word also matches its plural and its numbered forms: `conv` matches convs, conv1d and conv3x3.
matched as (
    select definition, label_kind, label
    from described
    inner join rules on regexp_matches(
        array_to_string(own_words, '_'), '(^|_)(' || replace(words, ' ', '|') || ')(s?(_|$)|[0-9])'
    )
),

-- The name and tags outrank the input types, since an NVFP4 kernel has fp8 scales and most fp8 kernels quantize bf16
-- inputs themselves. Among the inputs the narrowest type wins, since wider inputs are usually scales and statistics.
precisions as (
    select
        definition,
        case
            when bool_or(label = 'nvfp4') then 'nvfp4'
            when bool_or(label = 'fp8') then 'fp8'
            when regexp_matches(input_types, 'fp4|float4') then 'nvfp4'
            when regexp_matches(input_types, 'fp8|float8') then 'fp8'
            else [type for type in ['bf16', 'fp16', 'fp32', 'fp64'] if contains(input_types, type)][1]
        end as label
    from described
    left join matched using (definition)
    group by definition, input_types
),

labels as (
    select definition, 'collection' as label_kind, unnest(collections) as label from described
    union
    select definition, 'model', model from described
    union
    select definition, 'precision', label from precisions
    union
    select definition, label_kind, coalesce(label, default_label)
    from described
    cross join (values ('pass', 'forward'), ('operation', 'other')) as defaults (label_kind, default_label)
    left join matched using (definition, label_kind)
)

select * from labels where label is not null
