#include "backend/native/plan/fusion.h"

#include <limits>

#include "ops/ops.h"
#include "runtime/added_kernels.h"

namespace sorus::native {
namespace {

/// Lowering recurses through lazy operands, and LLVM is slow on very long blocks.
constexpr unsigned kMaxDepth = 64;
/// The greatest weights of a tensor that may be recomputed: by a second reader, and on each trip of a loop.
constexpr int kCheapToCopy = 3, kCheapToRepeat = 2;
/// Replaces kCheapToCopy for a stencil's neighbours, if the tensor may have kBeyondCache elements.
constexpr int kCheapBesideMemory = 64;
constexpr int64_t kBeyondCache = 1 << 18;

struct Read {
  const Node* operand;
  bool aligned;   // Each element of the result reads the operand at its own index.
  bool repeated;  // An element of the operand may be read many times.
};

/// What an operator's rule does, as seen by applying it to stored operands.
struct Summary {
  /// Whether it only picks among its operand's elements.
  bool is_view() const { return !is_root && cost == 0 && reads.size() == 1 && !reads[0].repeated; }

  SmallVector<Read, 2> reads;
  int cost = 0;  // Apart from the reads. An operation that costs nothing is a view.
  bool is_root = false;
  bool is_identity = false;
  bool divides = false;
  // These two include all the operands that could be fused into it.
  int weight = 1;
  bool dense = true;  // Reads all its buffers in order.
};

/// What the users of a tensor ask of it.
struct Demand {
  static constexpr unsigned kMany = std::numeric_limits<unsigned>::max();

  unsigned path = 0;           // Reads along the same path have the same index, and so share the work.
  const Node* root = nullptr;  // The stored tensor that all the reads are for, if there is only one.
  unsigned depth = 0;
  size_t last_read = 0;
  size_t next_write = std::numeric_limits<size_t>::max();  // Where someone may first take its buffer.
  bool stored = false;
  bool repeated = false;
  bool strided = false;  // Must be a view of a buffer.
};

/// Whether an operation only renames its operand's buffer. A reshape whose size has many terms is treated so,
/// since the expression for an element's position could grow past any bound.
bool IsAlias(const Apply& op) {
  constexpr size_t kMaxTerms = 8;
  auto is_intricate = [](Type type) {
    Dim count = Product(type->shape());
    return count.is_unknown() || count.terms().size() > kMaxTerms;
  };
  Type first = op.operand(0)->type;
  return OperatorOf(&op)->reinterprets ||
         (op.is(kReshape) && first->is_tensor() && (is_intricate(op.type) || is_intricate(first)));
}

/// The operand whose buffer a node shares whatever its users are, or null.
const Node* Renamed(const Node* node) {
  const auto* apply = dyn_cast<Apply>(node);
  bool renames = apply && (apply->is(kBind) || (OperatorOf(apply) && OperatorOf(apply)->reinterprets));
  return renames ? apply->operand(0) : nullptr;
}

/// Whether a tensor is one that an object also holds.
bool IsField(const Node* node) {
  const auto* apply = dyn_cast<Apply>(node);
  while (apply && (apply->is(kTupleGetItem) || apply->is(kListGet)))
    apply = dyn_cast<Apply>(apply->operand(0));
  return apply && apply->is(kRefLoad);
}

/// A tiny product costs less than the call of a kernel, and one with a vector need not store its matrix.
bool GainsByFusion(const Apply& matmul) {
  constexpr int64_t kTiny = 512;
  if (IsHalf(matmul.type->dtype())) return false;
  const Node* matrix = matmul.operand(0);
  const OpDef* maker = OperatorOf(matrix);
  return (Product(matmul.type->shape()) * matrix->type->shape().back()).constant().value_or(kTiny + 1) <=
             kTiny ||
         (matmul.type->shape().back() == 1 && maker && maker->scalar && matrix->has_one_use());
}

class Placer {
 public:
  Placer(Stager& stager, Folder& folder) : stager_(stager), folder_(folder) {}

  Placements Run(ArrayRef<Event> events) {
    auto operation = [](const Event& event) {
      const auto* apply = event.kind == Event::Kind::kApply ? cast<Apply>(event.node) : nullptr;
      return apply && IsTensorOperation(*apply) ? apply : nullptr;
    };
    for (const Event& event : events)
      if (const Apply* apply = operation(event)) summaries_.try_emplace(apply, Summarise(*apply));
    for (now_ = events.size(); now_-- > 0;) {
      const Event& event = events[now_];
      if (const Apply* apply = operation(event)) {
        placements_.of[apply] = Place(*apply);
      } else if (event.kind == Event::Kind::kApply) {
        const auto& other = *cast<Apply>(event.node);
        for (const Node* operand : other.operands()) Keep(operand, now_);
        if (other.is(kRefTake) || (!other.primitive() && !MatchBlock(other.callee()))) next_take_ = now_;
      } else if (event.kind == Event::Kind::kReturn) {
        Keep(cast<FuncGraph>(event.node)->result(), now_);
      }
    }
    return std::move(placements_);
  }

 private:
  Summary Summarise(const Apply& op) {
    Summary summary;
    const OpDef& rules = *OperatorOf(&op);
    SmallVector<Node*, 4> tensors = op.operands();
    llvm::erase_if(tensors, [](const Node* operand) { return !operand->type->is_tensor(); });
    auto same_shape = [&](const Node* operand) { return operand->type->shape() == op.type->shape(); };
    if (IsAlias(op)) {
      summary.is_root = true;
    } else if (KernelOf(op) || (!rules.generate && !rules.scatter)) {
      summary.is_root = true;
      for (const Node* operand : tensors) summary.reads.push_back({operand, false, true});
    } else if (rules.scalar && llvm::all_of(tensors, same_shape)) {
      summary.cost = CostOf(*rules.scalar);
      for (const Node* operand : tensors) summary.reads.push_back({operand, true, false});
    } else {
      Probe(op, summary);
    }
    summary.is_root |= rules.scatter || !op.type->is_tensor();
    if (summary.is_root) return summary;
    summary.weight = summary.cost;
    for (const Read& read : summary.reads) {
      auto operand = summaries_.find(read.operand);
      bool known = operand != summaries_.end();
      summary.weight =
          std::min(summary.weight + (known ? operand->second.weight : 1), kCheapBesideMemory + 1);
      summary.dense &= (read.aligned || summary.is_identity) && (!known || operand->second.dense);
    }
    return summary;
  }

  void Probe(const Apply& op, Summary& summary) {
    SmallVector<const Node*> nodes;
    auto number = [&](const Node* node) {
      nodes.push_back(node);
      return std::optional<Cell>(nodes.size() - 1);
    };
    for (const Stage& stage : stager_.Lower(op, number)) {
      Loops loops = stage.loops;
      for (const Expr& expr : stage.exprs) {
        if (expr.kind == Expr::Kind::kCompute) summary.cost += CostOf(expr.op);
        llvm::append_range(loops, expr.loops);
      }
      summary.is_root |= stage.reduction() != nullptr;
      summary.divides |= stage.divides;
      for (const Expr& load : stage.loads()) {
        if (load.cell == kOwnTarget) continue;
        const Node* operand = nodes[load.cell];
        Dim count = Product(operand->type->shape());
        bool in_order = !summary.is_root && load.index == stage.offset && count == Trips(loops);
        auto skips = [&](const Loop& loop) { return Coefficient(load.index, loop.variable) == Dim(0); };
        summary.reads.push_back({operand, in_order && operand->type->shape() == op.type->shape(),
                                 llvm::any_of(loops, skips) && !ProvablyAtMost(Trips(loops), count)});
        summary.is_identity |= in_order && &load == &stage[stage.value] && operand == op.operand(0);
        // A gather is no mere view: its reads jump about.
        if (&load != &stage[stage.value] && load.varies) summary.cost = std::max(summary.cost, 1);
      }
    }
  }

  Placement Place(const Apply& op) {
    const Summary& summary = summaries_.find(&op)->second;
    Demand demand = demands_.lookup(&op);
    bool is_unused = op.type->is_tensor() ? !demand.stored && !demand.path : op.unused();
    if (is_unused && !OperatorOf(&op)->writes) return Placement::kUnused;
    if (OperatorOf(&op)->updates_first) Keep(op.operand(0), now_);
    bool stored = MustStore(op, summary, demand);
    if (const Array* value = stored || (summary.cost && demand.repeated) ? folder_.Fold(op) : nullptr) {
      placements_.arrays[&op] = value;
      return Placement::kFolded;
    }
    const Array* panels = op.is(kMatmul) && op.size() == 2 && KernelOf(op) ? folder_.PanelsFor(op) : nullptr;
    if (panels) placements_.arrays[&op] = panels;
    if (IsAlias(op) || (stored && summary.is_identity && !summary.is_root)) {
      Keep(op.operand(0), demand.next_write);
      return Placement::kAlias;
    }
    if (stored)
      demand = {.path = ++paths_, .root = &op, .last_read = now_, .strided = KernelOf(op) != nullptr};
    for (const Read& read : ArrayRef(summary.reads).drop_back(panels != nullptr)) {
      Demand& operand = demands_[read.operand];
      unsigned path = read.aligned || demand.path == Demand::kMany ? demand.path : ++paths_;
      operand.root = !operand.path || operand.root == demand.root ? demand.root : nullptr;
      operand.path = !operand.path || operand.path == path ? path : Demand::kMany;
      operand.depth = std::max(operand.depth, demand.depth + 1);
      operand.last_read = std::max(operand.last_read, demand.last_read);
      // An operand from another block may be read on each trip of a loop.
      operand.repeated |= demand.repeated || read.repeated || read.operand->parent() != op.parent();
      operand.strided |= demand.strided;
      // The divisions of a reshape cancel only against a row-major address.
      auto found = summaries_.find(read.operand);
      operand.stored |= summary.divides && found != summaries_.end() && !found->second.dense;
    }
    return stored ? Placement::kStored : Placement::kLazy;
  }

  bool MustStore(const Apply& op, const Summary& summary, const Demand& demand) const {
    if (summary.is_root || demand.stored || demand.depth >= kMaxDepth) return true;
    // A lazy read after a write to the buffer would force that write to copy all of it.
    for (const Read& read : summary.reads)
      if (NextWrite(read.operand, summary.is_view()) < demand.last_read) return true;
    bool is_far =
        demand.root && op.type->rank() > 1 && Product(op.type->shape()).range().high >= kBeyondCache;
    return summary.cost > 0 &&
           (demand.strided || (demand.repeated && summary.weight > kCheapToRepeat) ||
            (demand.path == Demand::kMany && summary.weight > (is_far ? kCheapBesideMemory : kCheapToCopy)));
  }

  /// The first event at which the buffer behind a tensor may be taken and changed. A reader that is a view
  /// looks `through_views`, so that it is stored and the views below it are not: of `x.T[0]`, only the row.
  size_t NextWrite(const Node* node, bool through_views) const {
    size_t first = Demand().next_write;
    for (unsigned depth = 0; node && depth < kMaxDepth; ++depth) {
      Demand demand = demands_.lookup(node);
      first = std::min({first, demand.next_write, IsField(node) ? next_take_ : first});
      auto found = summaries_.find(node);
      bool is_lazy_view =
          through_views && !demand.stored && found != summaries_.end() && found->second.is_view();
      node = is_lazy_view ? found->second.reads[0].operand : Renamed(node);
    }
    return first;
  }

  /// Marks a tensor as stored. Its buffer may be taken and changed at event `when`.
  void Keep(const Node* node, size_t when) {
    if (!node->type || !node->type->is_tensor()) return;
    demands_[node].stored = true;
    for (unsigned depth = 0; node && depth < kMaxDepth; node = Renamed(node), ++depth)
      demands_[node].next_write = std::min(demands_[node].next_write, when);
  }

  Stager& stager_;
  Folder& folder_;
  Placements placements_;
  llvm::DenseMap<const Node*, Summary> summaries_;
  llvm::DenseMap<const Node*, Demand> demands_;
  size_t now_ = 0;
  size_t next_take_ = Demand().next_write;  // Where someone may first take a buffer from an object.
  unsigned paths_ = 0;
};

}  // namespace

bool IsTensorOperation(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op &&
         (!op->scalar || apply.type->is_tensor() ||
          llvm::any_of(apply.operands(), [](const Node* operand) { return operand->type->is_tensor(); }));
}

const char* KernelOf(const Apply& apply) {
  const char* name = OperatorOf(&apply)->kernel;
  if (!name || (apply.is(kMatmul) && GainsByFusion(apply))) return nullptr;
  if (const PrecompiledKernel* kernel = FindKernel(name, apply.type->dtype())) return kernel->symbol;
  return FindAddedKernel(name) ? name : nullptr;
}

Placements PlaceTensors(ArrayRef<Event> events, Stager& stager, Folder& folder) {
  return Placer(stager, folder).Run(events);
}

}  // namespace sorus::native
