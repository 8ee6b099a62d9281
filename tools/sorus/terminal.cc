#include "tools/sorus/terminal.h"

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <system_error>
#include <thread>

#include "driver/guard.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Process.h"

namespace sorus {
namespace {

using llvm::sys::Process;

std::mutex progress_mutex;
std::string progress_detail;

/// Keeps one line of the terminal up to date for as long as it lives, and then clears it.
class Progress {
 public:
  explicit Progress(StringRef name) : name_(name) {
    try {
      thread_ = std::thread([this] { Tick(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the work goes on unseen.
    }
  }
  ~Progress() {
    std::unique_lock lock(progress_mutex);
    is_over_ = true;
    progress_detail.clear();
    lock.unlock();
    over_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void Tick() {
    std::unique_lock lock(progress_mutex);
    int seconds = 0;
    while (!over_.wait_for(lock, std::chrono::seconds(1), [&] { return is_over_; }))
      std::fputs(Str("\r", name_, ": ", ++seconds, " s", progress_detail, "\33[K").c_str(), stderr);
    if (seconds > 0) std::fputs("\r\33[K", stderr);
  }

  StringRef name_;
  bool is_over_ = false;
  std::condition_variable over_;
  std::thread thread_;
};

}  // namespace

void Show(const Diagnostic& diagnostic, const Sources& sources) {
  bool in_colour = Process::StandardErrHasColors() && Process::GetEnv("NO_COLOR").value_or("").empty();
  llvm::errs() << Render(diagnostic, sources, in_colour);
}

int Finish(const Status& status, const Sources& sources) {
  llvm::outs().flush();
  if (!status.ok()) Show(*status.error(), sources);
  return !status.ok();
}

void SetProgress(std::string detail) {
  std::scoped_lock lock(progress_mutex);
  progress_detail = std::move(detail.insert(0, ", "));
}

Status Phases::operator()(StringRef name, function_ref<Status()> work, int runs) const {
  auto shown = [&] {
    std::optional<Progress> progress;
    if (runs == 1 && Process::StandardErrHasColors()) progress.emplace(name);
    return work();
  };
  return Time(name, shown, runs);
}

Status Phases::Time(StringRef name, function_ref<Status()> work, int runs) const {
  std::vector<double> times;
  for (int i = 0; i < runs; ++i) {
    auto start = std::chrono::steady_clock::now();
    SORUS_CHECK(Guard(work));
    if (!show_times_) continue;
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  llvm::sort(times);
  if (!times.empty())
    llvm::errs() << llvm::left_justify(name, 10) << llvm::format("%10.3f ms\n", times[runs / 2]);
  return Ok();
}

}  // namespace sorus
