#include "driver/explain.h"

#include <map>
#include <set>

#include "ir/blocks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace sorus {
namespace {

using native::Profile;
using native::Remark;

class Explainer {
 public:
  Explainer(const Compilation& compilation, const Profile& profile)
      : compilation_(compilation), profile_(profile) {}

  std::string Run() {
    AddTimes();
    AddLoops();
    AddObjects();
    for (const auto& [file, lines] : files_) Write(*file, lines);
    for (const auto& [node, time] : model_nodes_) out_ << Share(time) << "  " << node << '\n';
    out_ << llvm::formatv("The run took {0:f3} ms, {1} of it outside loops and array operations.\n",
                          std::chrono::duration<double, std::milli>(total_).count(),
                          StringRef(Share(profile_.regions.front().own, "0%")).ltrim());
    return text_;
  }

 private:
  using Duration = Profile::Clock::duration;
  struct Line {
    Duration time{};
    SmallVector<std::string, 1> notes;
  };
  using Lines = std::map<unsigned, Line>;

  Position PositionOf(const Node* node) const {
    return node && node->location ? compilation_.sources().Find(node->location->span) : Position();
  }

  void Note(const Node* node, const std::string& note) {
    Position at = PositionOf(node);
    if (!at.line) return;
    SmallVector<std::string, 1>& notes = files_[at.file][at.line].notes;
    if (!llvm::is_contained(notes, note)) notes.push_back(note);
  }

  void AddTimes() {
    for (const Profile::Region& region : profile_.regions) {
      total_ += region.own;
      if (&region == &profile_.regions.front() || region.own == Duration()) continue;
      // A line counts the time once, however many of the loops around the region lie on it.
      std::set<std::pair<const SourceFile*, unsigned>> charged;
      for (const Profile::Region* around = &region; around; around = around->outer) {
        Position at = PositionOf(around->node);
        if (at.line && charged.emplace(at.file, at.line).second) files_[at.file][at.line].time += region.own;
        if (!at.op.empty() && around == &region) model_nodes_[Str(at.op, ' ', at.node)] += region.own;
      }
    }
  }

  std::string Reason(const Remark& remark) const {
    Position at = PositionOf(remark.culprit);
    if (!at.line) return remark.obstacle;
    constexpr size_t kLongest = 40;
    StringRef span = remark.culprit->location->span;
    bool is_variable = isa<Parameter>(remark.culprit);
    StringRef culprit = is_variable                                       ? remark.culprit->name
                        : span.size() <= kLongest && !span.contains('\n') ? span
                                                                          : "";
    // A pass may have made the variable, and its name.
    if (is_variable && !StringRef(at.file->text).contains(culprit)) culprit = "";
    if (is_variable) return culprit.empty() ? remark.obstacle : Str(remark.obstacle, " (", culprit, ')');
    return Str(remark.obstacle, " (", culprit, culprit.empty() ? "" : ", ", "line ", at.line, ')');
  }

  void AddLoops() {
    llvm::MapVector<const Node*, std::array<const Remark*, 3>> loops;
    for (const Remark& remark : profile_.remarks) {
      // What a loop has got once stands, whatever is said of the code that is left of it.
      const Remark*& known = loops[remark.loop][static_cast<size_t>(remark.feature)];
      if (!known || !known->obstacle.empty()) known = &remark;
    }
    for (const auto& [header, remarks] : loops) {
      auto [vectors, threads, tiles] = remarks;
      StringRef pass = header->name.contains(".back") ? "backward: " : "";
      if (tiles && tiles->obstacle.empty()) {
        Note(header, Str(pass, "its steps run together, in tiles that stay in the cache; threads"));
      } else if (vectors && threads) {
        Note(header, Str(pass, Fate(*vectors, *threads), tiles ? "; no tiles: " + Reason(*tiles) : ""));
      }
    }
  }

  std::string Fate(const Remark& vectors, const Remark& threads) const {
    if (Reason(vectors) == Reason(threads))
      return vectors.obstacle.empty() ? "vectors and threads"
                                      : Str("no vectors or threads: ", Reason(vectors));
    auto part = [&](const Remark& remark, StringRef feature) {
      return remark.obstacle.empty() ? feature.str() : Str("no ", feature, ": ", Reason(remark));
    };
    return Str(part(vectors, "vectors"), "; ", part(threads, "threads"));
  }

  void AddObjects() {
    for (const FuncGraph* graph : ReachableGraphs(compilation_.module().roots))
      for (const Apply& apply : graph->body())
        if (apply.is(kRefNew))
          Note(&apply, "an object on the heap: only the run can tell which names refer to it");
  }

  std::string Share(Duration time, StringRef none = "    ") const {
    if (time == Duration()) return none.str();
    return llvm::formatv("{0,3}%", ((200 * time / total_) + 1) / 2);
  }

  /// Writes each top-level statement, such as a whole function, that has something to show.
  void Write(const SourceFile& file, const Lines& lines) {
    SmallVector<StringRef> text;
    StringRef(file.text).rtrim().split(text, '\n');
    auto continues = [&](size_t i) {
      return text[i].empty() || llvm::is_contained(StringRef(" \t)]"), text[i][0]);
    };
    out_ << file.name << '\n';
    for (size_t first = 0, end = 1; first < text.size(); first = end++) {
      while (end < text.size() && continues(end)) ++end;
      auto shown = lines.lower_bound(first + 1);
      if (shown == lines.end() || shown->first > end) continue;
      size_t last = end;
      while (text[last - 1].trim().empty()) --last;
      for (size_t i = first; i < last; ++i) {
        auto found = lines.find(i + 1);
        Line line = found == lines.end() ? Line() : found->second;
        out_ << StringRef(llvm::formatv("{0,5} {1}  {2}", i + 1, Share(line.time), text[i]).str()).rtrim()
             << '\n';
        for (const std::string& note : line.notes)
          out_.indent(12) << text[i].take_while(llvm::isSpace) << "# " << note << '\n';
      }
      out_ << '\n';
    }
  }

  const Compilation& compilation_;
  const Profile& profile_;
  llvm::MapVector<const SourceFile*, Lines> files_;
  std::map<std::string, Duration> model_nodes_;
  Duration total_{};
  std::string text_;
  llvm::raw_string_ostream out_{text_};
};

}  // namespace

std::string Explain(const Compilation& compilation, const native::Profile& profile) {
  return Explainer(compilation, profile).Run();
}

}  // namespace sorus
