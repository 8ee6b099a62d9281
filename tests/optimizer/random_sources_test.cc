// Random, well-typed Python with closures, loops, recursion, tensors, writes and run-time errors. The
// optimised program and its native code must do exactly what the interpreter makes of the unoptimised one.
#include <map>

#include "driver/compilation.h"
#include "optimizer/copy.h"
#include "tests/optimizer/random.h"
#include "workbench/check.h"

namespace sorus {
namespace {

// In a template, a sigil and the letter of a kind stand for:
//   $ an expression    @ a variable    ^ a variable that this function may assign
//   # a new variable, seen after the statement    & a new one that is never assigned, seen in its later lines
// \1 repeats what the first sigil stood for, and a line of > is a nested block. The kinds are i: int, f:
// float, c: bool, v: i64[N], w: a vector of any length, x: f64[N], z: c128[N], m: i64[N,K], l: a list of
// ints, t: (vector, int), o: an int or None, g: int -> int, h: vector -> vector, and the words k, p, s, d and
// e. Only operations that round exactly are used, so that floats can be compared bit for bit.
struct Kind {
  StringRef leaves, branches;
};

// clang-format off
const std::map<char, Kind> kKinds = {
    {'i', {"@i;@i;@i;$k;len(@w);len(@v);@t[1]",
           "($i $p $i);($i $p $i);-$i;($i // $i);($i % $i);($i // 4);($i % 8);($i % -3);min($i, $i);abs($i);"
           "($i if $c else $i);@g($i);@g($i);$g($i);int($w[$i]);int(@v[$k]);int($w.sum());int(@m[$i, $i]);"
           "len($w);len(@l);@l[$i];@l[-1];sum(@l);int($c);($i or $i);($i ** 2);($i & $i);(@o or $i);$t[1];"
           "{'a': $i, 'b': $f}['a'];($i, $i, $i)[$i % 3]"}},
    {'f', {"@f;@f;0.0;-0.0;1.0;2.5",
           "($f $p $f);($f / $f);($f / 4);-$f;float($i);float(@x[$i]);($f if $c else $f);abs($f);($f * 1)"}},
    {'c', {"@c;@i > $k;@i < @i;@i % 2 == 0;len(@w) == $k",
           "$i < $i;$i == $i;$i >= $i;$f < $f;$f != $f;($c and $c);($c or $c);(not $c);@o is None;"
           "bool(($v > $k).any());True"}},
    {'v', {"@v", "($v $p $v);($v $p ($i % 100));-$v;$v[::-1];($v // $v);($v % 4);np.where($x > 0, $v, $k);"
                 "$m.sum(axis=1);$m[:, $i];np.maximum($v, $k);(($v if $c else $v) + 0);np.zeros_like(@v);"
                 "np.arange(len(@v));$v.astype($d).astype(np.int64);$v.copy()"}},
    {'w', {"@w;@w;@v", "$w[$s];$w[$s];$v;np.concatenate(($w, $w));$m.reshape(-1);$m[$i];np.arange($i % 5);"
                       "($w * $k);(@w + @v);@h($w);@h($w);$h($w);@t[0];(($w if $c else $w) + 0);"
                       "np.full($i % 4, $k);np.take($w, @v)"}},
    {'x', {"@x", "($x $p $x);($x $p $f);($x / $x);($x / $e);($x $p $e);$x ** 2;-$x;np.sqrt($x);($v * 0.5);"
                 "np.where($x < $x, $x, $f);$x.astype($d).astype(np.float64);$x[::-1];$z.real;$z.imag"}},
    {'z', {"@z;(@x * 1j)", "($z $p $z);($z * 1);($z + $x);-$z;$x.astype(np.complex128)"}},
    {'m', {"@m", "($m $p $m);($m $p $v[:, None]);$m.T.T;$m[::-1];(@m @ (@m.T @ $m));($m.T @ (@m @ @m.T)).T;"
                 "$m.reshape(-1).reshape(@m.shape);np.zeros_like(@m)"}},
    {'l', {"[@i, $k]", "[$i, $i];[$i for &i in range(@i % 4)];[$i for &i in @l if $c]"}},
    {'t', {"(@w + 0, @i)", "($w + 0, $i);(@t if $c else (@w + 1, $i))"}},
    {'o', {"(@i if @c else None)", "($i if $c else None)"}},
    {'g', {"(lambda &i: \\1 $p @i)", "(lambda &i: \\1 $p $i);(@g if $c else $g);(lambda &i: @g(@g(\\1)))"}},
    {'h', {"(lambda &w: \\1[$s])", "(lambda &w: \\1 $p ($i % 9));(lambda &w: np.concatenate((\\1, $w)));(@h if $c else $h)"}},
    {'k', {"0;0;1;1;2;3;-1;-2"}},
    {'p', {"+;-;*"}},
    {'s', {"$k:;:$k;@i:;:@i;::-1;::2;$k:@i;:"}},
    {'d', {"np.float32;np.float16;np.int8;np.uint8;np.int32;np.float64;bool"}},
    {'e', {"0.0;-0.0;1.0;0.5;3.0"}},
};

constexpr StringRef kSimple =
    "#i = $i;#i = $i;#f = $f;#c = $c;#v = $v + 0;#w = $w;#x = $x;#z = $z;#m = $m;#l = $l;#t = $t;#o = $o;#g = $g;#h = $h;"
    "^i = $i;^i += $i;^i, ^i = $i, $i;^f = $f;^c = $c;^v = $v + 1;^w = $w + 1;^x = $x + 1;^t = $t;^o = $o;"
    "@v[$i] = $i % 99;@w[$s] = $k;@w[$s] += $k;@v[:] = $v;@x[$i] = $f;@x[$s] *= $f;@m[$i] = $k;@m[:, $i] -= $v;"
    "@m[$i][$i] = $k;@m.T[$s] += 1;@l.append($i);@l[$i] = $i;#i = @l.pop();@g($i);"
    "print($i);print($w, $c);print($f);assert $c or $c, 'no';if $c and $c:\n raise KeyError('here')";
constexpr StringRef kCompound =
    "if $c:\n>;if $c:\n>\nelse:\n>;if $c:\n>\nelif $c:\n>;"
    "for &i in range($i % 4):\n>;for &i in range(3):\n>;for &i in range(len(@v)):\n @v[\\1] += $i % 9\n>;"
    "for &i in range($i % 5):\n if $c:\n  continue\n>\n if $c:\n  break;for &i in tuple(($i, $i)):\n>;"
    "&i = 0\nwhile \\1 < 3 and $c:\n \\1 += 1\n>;"
    "def #g(&i):\n>\n if $c:\n  return $i\n return $i;"
    "def #h(&w):\n \\2 = \\2.copy()\n>\n return $w;"
    "def #g(&i):\n nonlocal ^i\n \\3 += \\2\n return $i;"
    "def #g(&i):\n if not 0 < \\2 < 5:\n  return $i\n>\n return \\1(\\2 - 1) $p $i;"
    "def #h(&w, &i=2):\n if \\3 <= 0:\n  return \\2\n return \\1($w, \\3 - 1);"
    "def &r(&i, &i, &v):\n if \\2 <= 0:\n  return $i, \\4\n if \\3 > 0:\n  \\4[$s] += $k\n return \\1(\\2 - 1, \\3, \\4)\n#i = \\1(@i % 3, $k, @v.copy())[0] + \\1(2, $k, @v.copy())[0]";
// clang-format on

class Writer {
 public:
  explicit Writer(unsigned seed) : random_(seed) {}

  std::string Program() {
    Scope scope{{'v', "a"}, {'w', "b"}, {'x', "x"}, {'m', "m"},
                {'i', "n"}, {'i', "k"}, {'c', "p"}, {'f', "s"}};
    size_t given = scope.size();
    std::string text =
        "import numpy as np\ndef main(a: 'i64[N]', b: 'i64[M]', x: 'f64[N]', m: 'i64[N,K]', n: 'int', "
        "k: 'int', p: 'bool', s: 'float'):\n";
    for (size_t count = 2 + Below(3); count-- > 0;) text += Statement(scope, 1, 2);
    text += " return (";
    for (auto [i, variable] : llvm::enumerate(scope)) {
      if (i < given && !variable.assigned) continue;
      text += variable.name + (variable.kind == 'g' ? "(n), " : variable.kind == 'h' ? "(b), " : ", ");
    }
    return text + ")\n";
  }

 private:
  struct Variable {
    char kind;
    std::string name;
    bool assignable = true;
    bool assigned = false;
  };
  using Scope = std::vector<Variable>;

  size_t Below(size_t count) { return random_() % count; }

  static SmallVector<Variable*> Find(Scope& scope, char sigil, char kind) {
    SmallVector<Variable*> found;
    for (Variable& each : scope)
      if (each.kind == kind && (sigil == '@' || each.assignable)) found.push_back(&each);
    return found;
  }

  /// One of the templates whose variables exist.
  StringRef Choose(StringRef templates, Scope& scope) {
    SmallVector<StringRef> usable;
    for (StringRef each : llvm::split(templates, ';')) {
      auto lacks = [&](size_t i) {
        return (each[i] == '@' || each[i] == '^') && llvm::isAlpha(each[i + 1]) &&
               Find(scope, each[i], each[i + 1]).empty();
      };
      if (llvm::none_of(llvm::seq(each.size() - 1), lacks)) usable.push_back(each);
    }
    return usable[Below(usable.size())];
  }

  std::string Expression(char letter, Scope scope, int depth) {
    const Kind& kind = kKinds.at(letter);
    bool is_leaf = kind.branches.empty() || depth <= 0 || Below(4) == 0;
    std::string text = Expand(Choose(is_leaf ? kind.leaves : kind.branches, scope), scope, 0, depth - 1, 0);
    bool binds_loosely = text[0] == '-' || (text[0] != '(' && text.find(' ') != std::string::npos);
    return binds_loosely && !kind.branches.empty() ? Str('(', text, ')') : text;
  }

  std::string Statement(Scope& scope, int indent, int nesting) {
    StringRef chosen = Choose(nesting > 0 && Below(5) <= size_t(nesting) ? kCompound : kSimple, scope);
    return Str(std::string(indent, ' '), Expand(chosen, scope, indent, 1 + Below(2), nesting), '\n');
  }

  std::string Expand(StringRef pattern, Scope& outer, int indent, int depth, int nesting) {
    Scope inner = outer, pending;
    if (pattern.starts_with("def") && !pattern.contains("nonlocal"))
      for (Variable& each : inner) each.assignable = false;
    size_t shared = outer.size();
    std::string text;
    std::vector<std::string> holes;
    while (!pattern.empty()) {
      char sigil = pattern[0], kind = pattern.size() > 1 ? pattern[1] : ' ';
      if (sigil == '\n') llvm::append_range(inner, std::exchange(pending, {}));
      if (pattern.consume_front("\n>")) {
        Scope block = inner;
        text += '\n';
        for (size_t count = 1 + Below(2); count-- > 0;) text += Statement(block, indent + 1, nesting - 1);
        text.pop_back();
        for (auto [each, after] : llvm::zip(inner, block)) each.assigned |= after.assigned;
      } else if (pattern.consume_front("\n")) {
        text += '\n' + std::string(indent, ' ');
        // What a function's parameters name is not seen after its body.
        if (pattern.starts_with("#")) inner.resize(shared);
      } else if (!StringRef("$@^#&\\").contains(sigil) || !llvm::isAlnum(kind)) {
        text += sigil, pattern = pattern.drop_front();
      } else {
        pattern = pattern.drop_front(2);
        Scope& fresh = sigil == '#' ? outer : pending;
        text +=
            sigil == '\\' ? holes[kind - '1'] : holes.emplace_back(Fill(sigil, kind, fresh, inner, depth));
      }
    }
    for (size_t i = 0; i < shared; ++i) outer[i].assigned |= inner[i].assigned;
    return text;
  }

  std::string Fill(char sigil, char kind, Scope& fresh, Scope& inner, int depth) {
    if (sigil == '$') return Expression(kind, inner, depth);
    if (sigil == '#' || sigil == '&')
      return fresh.emplace_back(Variable{kind, Str(kind, ++names_), sigil == '#'}).name;
    SmallVector<Variable*> found = Find(inner, sigil, kind);
    Variable& chosen = *found[found.size() - 1 - Below(Below(2) ? found.size() : Below(found.size()) + 1)];
    chosen.assigned |= sigil == '^';
    return chosen.name;
  }

  std::mt19937 random_;
  int names_ = 0;
};

Status Check(Compilation& compilation, StringRef source, unsigned seed) {
  SORUS_CHECK(compilation.LoadText("random.py", source));
  SORUS_CHECK(compilation.Analyse(ArrayRef<NamedType>()));
  Module& module = compilation.module();
  SORUS_CHECK(Inspect(module, {}));
  SORUS_TRY(Reference reference,
            Reference::Record(module, {.samples = 8, .seed = seed, .step_limit = 20'000}));
  Module spare(module.types());
  CopyModule(module, spare);

  SORUS_CHECK(Optimize(module));
  if (Status status = Inspect(module, {.reference = &reference}); !status.ok()) {
    SORUS_CHECK(OptimizeChecked(spare, {}, {.reference = &reference}));
    return status;
  }
  SORUS_TRY(std::unique_ptr<Executable> native, CompileNative(module));
  if (Status status = reference.Compare(*native); !status.ok()) return Blame("native code", status.error());
  if (seed % 16) return Ok();
  return OptimizeChecked(spare, {.passes = RandomPasses(seed)},
                         {.round_trip = true, .reference = &reference});
}

TEST(RandomSources, MeanTheSameOptimisedAndNative) {
  size_t count = 0;
  std::map<std::string, size_t> skipped;
  for (unsigned seed : RandomSeeds(200)) {
    std::string source = Writer(seed).Program();
    if (std::getenv("SORUS_RANDOM_TRACE")) llvm::errs() << "# " << seed << '\n' << source;
    Compilation compilation;
    Status status = Check(compilation, source, seed);
    ++count;
    if (status.ok()) continue;
    // The analysis may prove that sizes clash.
    if (llvm::is_contained({"broadcast-mismatch", "nothing-compared"}, status.error()->name)) {
      ++skipped[status.error()->name];
    } else {
      ADD_FAILURE() << "seed " << seed << ": " << Render(*status.error(), compilation.sources()) << source;
    }
  }
  size_t compared = count;
  for (const auto& [name, times] : skipped)
    compared -= times, llvm::outs() << times << " skipped for " << name << '\n';
  llvm::outs() << compared << " of " << count << " programs compared\n";
  llvm::outs().flush();
  EXPECT_GE(compared, count * 9 / 10);
}

}  // namespace
}  // namespace sorus
