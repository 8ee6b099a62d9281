// The recurrent layers. Each is one loop over time, for each direction.
#include <functional>

#include "composite/arithmetic/formulas.h"
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::onnx {
namespace {

using Activation = std::function<Tensor(Tensor)>;

/// Those of all directions. Each takes the next alpha and beta, if it has such.
SmallVector<Activation> Activations(const Operation& o, StringRef defaults, size_t directions) {
  auto numbers = [&](StringRef name) {
    if (!o.Attribute(name)) return SmallVector<double>();
    if (std::optional<SmallVector<double>> known = o.Data(name).ConstantFloats()) return *known;
    Unsupported("so many numbers in the attribute '", name, '\'');
  };
  SmallVector<double> alphas = numbers("activation_alpha"), betas = numbers("activation_beta");
  ArrayRef<double> lists[] = {alphas, betas};
  auto next = [&](size_t list, double fallback) {
    return lists[list].empty() ? fallback : lists[list].consume_front();
  };
  auto read = [&](StringRef name) -> Activation {
    if (name == "sigmoid") return Sigmoid;
    if (name == "softplus") return Softplus;
    if (name == "softsign") return Softsign;
    if (name == "tanh") return [](Tensor x) { return x(kTanh); };
    if (name == "relu") return [](Tensor x) { return x(kMaximum, 0); };
    if (name == "elu") return [a = next(0, 1)](Tensor x) { return Elu(x, a); };
    if (name == "leakyrelu") return [a = next(0, 0.01)](Tensor x) { return LeakyRelu(x, a); };
    if (name == "thresholdedrelu") return [a = next(0, 1)](Tensor x) { return x.Where(x > a, 0); };
    if (name == "affine") return [a = next(0, 1), b = next(1, 0)](Tensor x) { return (x * a) + b; };
    if (name == "scaledtanh") return [a = next(0, 1), b = next(1, 1)](Tensor x) { return (x * b)(kTanh)*a; };
    if (name == "hardsigmoid")
      return [a = next(0, 0.2), b = next(1, 0.5)](Tensor x) { return ((x * a) + b).Clamp(0, 1); };
    Unsupported("the activation '", name, '\'');
  };
  std::string names = o.Text("activations", defaults).lower();
  size_t each = defaults.count(',') + 1;
  auto all = llvm::map_to_vector(llvm::split(names, ','), read);
  if (all.size() < each) Invalid("the layer needs ", each, " activations");
  while (all.size() < each * directions) all.push_back(Activation(all[all.size() - each]));
  return all;
}

/// One direction of a layer.
struct Cell {
  const Operation& o;
  int64_t direction;
  Dim size;
  Tensor weights, bias;  // Of the hidden state: [size, gates * size] and [gates * size].
  ArrayRef<Activation> activations;

  Tensor Gate(Tensor all, int64_t i, int64_t count = 1) const {
    return all.Along(-1, i * size, count * size);
  }
  Tensor Activate(size_t i, Tensor x) const {
    double clip = o.Float("clip", 0);
    return activations[i](clip > 0 ? x.Clamp(-clip, clip) : x);
  }
};

/// From the input's share of the gates and the states, the next states. The hidden one is first.
using Step = Tensors (*)(const Cell&, Tensor input, ArrayRef<Tensor> states);

Tensors PlainStep(const Cell& c, Tensor input, ArrayRef<Tensor> states) {
  return {c.Activate(0, input + states[0](kMatmul, c.weights) + c.bias)};
}

Tensors GruStep(const Cell& c, Tensor input, ArrayRef<Tensor> states) {
  Tensor h = states[0];
  auto linear = [&](Tensor x, int64_t first, int64_t count) {
    return x(kMatmul, c.Gate(c.weights, first, count)) + c.Gate(c.bias, first, count);
  };
  Tensor gates = c.Activate(0, c.Gate(input, 0, 2) + linear(h, 0, 2)), update = c.Gate(gates, 0),
         reset = c.Gate(gates, 1);
  Tensor fresh =
      c.Activate(1, c.Gate(input, 2) + (c.o.Int("linear_before_reset", 0) ? reset * linear(h, 2, 1)
                                                                          : linear(reset * h, 2, 1)));
  return {((-update + 1) * fresh) + (update * h)};
}

Tensors LstmStep(const Cell& c, Tensor input, ArrayRef<Tensor> states) {
  Tensor all = input + states[0](kMatmul, c.weights) + c.bias, memory = states[1];
  auto gate = [&](int64_t i) {
    if (!c.o.has(7)) return c.Activate(0, c.Gate(all, i));
    Tensor peepholes = c.o[7].Widened().Reshape({c.o[1].dim(0), 3 * c.size}).At(0, c.direction);
    return c.Activate(0, c.Gate(all, i) + (c.Gate(peepholes, i) * memory));
  };
  Tensor in = gate(0), forget = c.o.Flag("input_forget") ? -in + 1 : gate(2);
  memory = (forget * memory) + (in * c.Activate(1, c.Gate(all, 3)));
  return {gate(1) * c.activations[2](memory), memory};
}

Results Layer(Operation& o, Step step, int64_t gates, size_t states, StringRef default_activations) {
  bool batch_first = o.Flag("layout");
  size_t kind = o.Choice("direction", {"forward", "reverse", "bidirectional"});
  int64_t directions = kind == 2 ? 2 : 1;
  auto laid_out = [&](Tensor x) { return batch_first ? x.MoveAxis(1, 0) : x; };
  auto shaped = [](Tensor x, ArrayRef<Dim> shape) { return OfShape(x, shape).Widened(); };
  Tensor x = laid_out(o.Ranked(0, 3).OfRank(3)).Widened(),
         lengths = o.has(4) ? o[4].As(DType::kI64) : Tensor();
  Dim time = x.dim(0), batch = x.dim(1), size = o[2].dim(2), width = gates * size;
  if (o.Attribute("hidden_size"))
    Require(o.t, Equal(size, o.Int("hidden_size")), "the hidden_size does not fit ", o[2]);
  if (lengths && !o.t.is_shape_only())
    Check((lengths >= 0) & (lengths <= x.Int(time)), "ValueError", "a length lies outside its axis");
  Tensor w = shaped(o[1], {directions, width, x.dim(2)}), r = shaped(o[2], {directions, width, size});
  Tensor bias =
      o.has(3) ? shaped(o[3], {directions, 2 * width}) : x.Like(0).Broadcast({directions, 2 * width});
  SmallVector<Activation> activations = Activations(o, default_activations, directions);

  SmallVector<Tensors> results(1 + states);
  for (int64_t d = 0; d < directions; ++d) {
    auto in_order = [&](Tensor y) {
      return kind == 0 || (kind == 2 && d == 0) ? y
             : lengths                          ? ReverseSequences(y, lengths, 0, 1)
                                                : y.Flip(0);
    };
    Cell cell{o,
              d,
              size,
              r.At(0, d).Transposed(),
              bias.At(0, d).Along(0, width, width),
              ArrayRef(activations).drop_front(d * (default_activations.count(',') + 1))};
    Tensor inputs = in_order(x)(kMatmul, w.At(0, d).Transposed()) + bias.At(0, d).Along(0, 0, width);
    Tensors carried{x.Like(0).Broadcast({time, batch, size})};
    for (size_t i = 5; i < 5 + states; ++i)
      carried.push_back(o.has(i) ? shaped(laid_out(o[i]), {directions, batch, size}).At(0, d)
                                 : x.Like(0).Broadcast({batch, size}));
    carried = For(time, carried, [&](Tensor i, ArrayRef<Tensor> now) {
      Tensors next = step(cell, inputs.At(0, i), now.drop_front());
      Tensor y = next[0];
      if (lengths) {
        Tensor is_live = i < lengths.Reshape({batch, 1});
        for (auto [state, old] : llvm::zip(next, now.drop_front())) state = state.Where(is_live, old);
        y = y.Where(is_live, 0);
      }
      next.insert(next.begin(), now[0].Put(0, i, y));
      return next;
    });
    carried[0] = in_order(carried[0]);
    // An empty sequence has no last state, and ONNX Runtime gives zeros for it.
    for (size_t i = 1; lengths && i < carried.size(); ++i)
      carried[i] = carried[i].Where(lengths.Reshape({batch, 1}) > 0, 0);
    for (auto [all, own] : llvm::zip(results, carried)) all.push_back(own.As(o[1].dtype()));
  }
  Tensors outputs{Stack(results[0], 1)};
  if (batch_first) outputs[0] = outputs[0].MoveAxis(2, 0);
  for (const Tensors& last : llvm::drop_begin(results)) outputs.push_back(laid_out(Stack(last, 0)));
  return outputs;
}

constexpr Translator kRows[] = {
    {"GRU", [](Operation& o) { return Layer(o, GruStep, 3, 1, "Sigmoid,Tanh"); }},
    {"LSTM", [](Operation& o) { return Layer(o, LstmStep, 4, 2, "Sigmoid,Tanh,Tanh"); }},
    {"RNN", [](Operation& o) { return Layer(o, PlainStep, 1, 1, "Tanh"); }},
};

}  // namespace

Family RecurrentOperators() { return kRows; }

}  // namespace sorus::onnx
