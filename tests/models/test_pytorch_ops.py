"""ATen's ops at their edges. One module has a whole family, which saves time."""

import pytest
import torch
from torch.nn import functional as F
from torch_kit import check

INF, NAN = float("inf"), float("nan")
EDGES = torch.tensor([[NAN, -INF, INF, -0.0, 0.5, -0.5, 1.5, 2.5], [-2.5, 1e-6, -100, 100, 3, 3, -7.25, 0]])
WHOLE = torch.tensor([[-7, 7, 0, -1, 2**40 + 1, 3], [5, -6, 100, -128, 3, 3]])
BYTES = torch.tensor([[200, 3, 255, 0], [128, 127, 7, 201]], dtype=torch.uint8)
X, IMAGE = (torch.randn(shape, generator=torch.Generator().manual_seed(0)) for shape in ((3, 4), (2, 4, 7, 6)))
AT = torch.tensor([2, 0])

FAMILIES = {
    "scans": (
        (X,),
        [
            lambda x: (x.cumsum(1), x.cumprod(0), (x > 0).cumsum(-1)),
            lambda x: x.logcumsumexp(1),
        ],
    ),
    "sorts": (
        (EDGES,),
        [
            lambda x: (*x.sort(stable=True), *x.sort(dim=0, descending=True, stable=True), x[0].argsort(stable=True)),
            lambda x: (x.topk(3)[0], *x.topk(2, largest=False), (x > 0).long().sort(stable=True)[1]),
        ],
    ),
    "scatters": (
        (X, AT),
        [
            lambda x, at: (x.index_copy(0, at, x[:2] * 2), x.index_copy(1, at, x[:, :2] * 3)),
            lambda x, at: (x.scatter_add(1, at[None] * 0, x), x.index_add(1, at, x[:, :2], alpha=2)),
            lambda x, at: (x.index_put((at, at), x[0, :2], True), x.index_put((at - 3,), x[:2])),
            lambda x, at: (x.scatter(0, at[:, None], 5.0), x.scatter(1, at[None], x), x.index_fill(1, at, 7)),
            lambda x, at: [x.scatter_reduce(1, at[None] * 0, x, how) for how in ("amax", "amin", "prod", "mean")],
            lambda x, at: x.scatter_reduce(1, at[None], x, "sum", include_self=False),
            lambda x, at: x.index_put((x > 0,), torch.tensor(3.0)),
            lambda x, at: (x.slice_scatter(x[:, :2], 1, 0, 4, 2), x.select_scatter(x[0], 0, -1)),
        ],
    ),
    "gathers": (
        (X, AT),
        [
            lambda x, at: (x[at], x[:, at - 3], x[at, at], x[at[:, None], at], x.gather(1, at[None])),
            lambda x, at: (x.index_select(1, at), F.embedding(at, x), F.one_hot(at, 3), x.flip(1), x.roll(-1, 1)),
            lambda x, at: (x[-2:, ::3], x.tril(-1), x.triu(1), x.diagonal(1), x.repeat(2, 1), x.unfold(1, 2, 2)),
            lambda x, at: (x.repeat_interleave(2, 1), torch.cat([x, x[:0], at.expand(2, 2).reshape(1, 4)])),
        ],
    ),
    "floats": (
        (EDGES,),
        [
            lambda x: (x.round(), x.trunc(), x.frac(), x.sign(), x % 2, x.fmod(-2), x // 2, x % -2),
            lambda x: (x.relu(), x.clamp(-1, 1), x.maximum(x.flip(1)), x.minimum(x.flip(1)), F.hardtanh(x)),
            lambda x: (x.isnan(), x.isinf(), x.isfinite(), x != x, x >= 0, x <= 0, x == 0, x.bool(), ~(x > 0)),
            lambda x: (x < x.flip(1), x >= x.flip(1), x != x.flip(1), x.logical_not(), x.nan_to_num(1, 2, 3)),
            lambda x: (x.amax(1), x.amin(1), x.argmax(1), x.argmin(1), *x.max(1), *x.min(0), x.max()),
            lambda x: (x.roll(3, 1).argmax(1), x.roll(3, 1).argmin(1), *x.flip(0).max(0), *x.flip(0).min(0)),
            lambda x: (x.sigmoid(), x.tanh(), F.softplus(x), F.elu(x), F.leaky_relu(x), F.logsigmoid(x), x.erf()),
            lambda x: (x**2, x**0.5, x**-1, 2**x, x.rsqrt(), x.log1p(), x.expm1(), x.atan2(x.flip(1))),
            lambda x: (x.softmax(0), x[1].log_softmax(0), x.logsumexp(0), F.silu(x[1]), F.gelu(x[1]), F.mish(x[1])),
        ],
    ),
    "integers": (
        (WHOLE,),
        [
            lambda x: (x // 2, x // -3, x % 3, x % -3, x.fmod(3), x.div(2, rounding_mode="trunc"), x[1] / 2),
            lambda x: (x.abs(), x.sign(), -x, x[1] ** 2, x.clamp(-1, 5), x & 6, x >> 1, x << 1, ~x, x * 0.5),
            lambda x: (x.sum(), x.prod(0), x.amax(1), x.argmax(1), x.argmin(1), x.any(0), x.all(0), x.to(torch.int8)),
            lambda x: (x[1:] @ x[1:].T, x > 2.5, x[1].int().sum(), x == 2**40),
        ],
    ),
    "bytes": (
        (BYTES,),
        [
            lambda x: (x.float(), x.long(), x / 255, x * 0.5, x + 100, x > 100, x < x.flip(1), x + x.int()),
            lambda x: (x // 3, x % 7, x >> 1, x.abs(), x.clamp(5, 200), x.maximum(x.flip(1))),
            lambda x: (x.sum(1), x.amax(1), x.argmax(1), x.sort()[0], x.cumsum(1), (x * 0.9).to(torch.uint8)),
        ],
    ),
    "booleans": (
        (X > 0,),
        [
            lambda x: (x.float(), x.long(), x.sum(1), x.any(1), x.all(0), x + x.flip(1), x * x.flip(1), x ^ x.flip(0)),
            lambda x: (x > x.flip(1), x.amax(1), x.maximum(x.flip(1)), x * 2.5, x + 1),
        ],
    ),
    "statistics": (
        (IMAGE,),
        [
            lambda x: (x.var(1), x.std((2, 3), correction=0), x.mean(), x.norm(dim=1), x.norm(1), F.normalize(x)),
            lambda x: (F.group_norm(x, 2), F.instance_norm(x), F.layer_norm(x, [7, 6]), F.rms_norm(x, [6])),
            lambda x: (torch.einsum("abij,abkj->bik", x, x), F.cosine_similarity(x, x.flip(0))),
            lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
            lambda x: F.scaled_dot_product_attention(x, x[:, :2], x[:, :2], x[0, 0, :, :1] > 0, enable_gqa=True),
        ],
    ),
    "pools": (
        (IMAGE,),
        [
            lambda x: (F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 2, ceil_mode=True), F.max_pool2d(x, 2, 1, 0, 2)),
            lambda x: (F.max_pool2d(x, 3, 3, 1, ceil_mode=True), F.max_pool1d(x[0], 2), F.avg_pool1d(x[0], 3, 2, 1)),
            lambda x: F.max_pool2d(x, 3, 2, 1, return_indices=True),
            lambda x: (F.avg_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 3, 2, 1, count_include_pad=False)),
            lambda x: (F.avg_pool2d(x, 2, ceil_mode=True), F.avg_pool2d(x, 3, 2, 1, True)),
            lambda x: (F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, (3, 4))),
        ],
    ),
    "images": (
        (IMAGE,),
        [
            lambda x: (F.conv2d(x, x[:, :2, :3, :2], None, 2, (1, 2), 2, 2), F.conv1d(x[0], x[1, :, :, :3], padding=1)),
            lambda x: F.conv_transpose2d(x, x[0, :, None, :3, :3], None, 2, 1, 1),
            lambda x: F.conv_transpose2d(x, x[0, :, None, :3, :3], None, 2, 3, groups=2, dilation=2),
            lambda x: [F.pad(x, (1, 2, 3, 0), mode) for mode in ("constant", "reflect", "replicate", "circular")],
            lambda x: (F.pad(x, (-1, 2)), F.pixel_shuffle(x, 2), F.unfold(x, 2)),
            lambda x: [F.interpolate(x, (9, 4), mode=mode) for mode in ("nearest", "nearest-exact", "bilinear")],
            lambda x: (F.interpolate(x, scale_factor=1.5), F.interpolate(x, (9, 4), None, "bilinear", True)),
            lambda x: F.grid_sample(x, x[..., :2], align_corners=False),
        ],
    ),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family(name):
    inputs, functions = FAMILIES[name]
    check(lambda *args: [function(*args) for function in functions], inputs)
