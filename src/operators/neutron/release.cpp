#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"
#include "operators/neutron/neutron.hpp"

// The schema, and the upgrade from one release to the next. Each phase is stored in the status before its
// work begins, and that work can be repeated, so the operator may end at any moment.
namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kRollingUpdate = "RollingUpdate";

struct Phase {
  const char* name;
  const char* job;
  const char* word;  // Its reasons begin with this.
  std::vector<std::string> arguments;
  const char* next;
};

const std::vector<Phase>& job_phases() {
  // Neutron moves its data while it expands and contracts, so the middle Job only shows where the schema
  // stands.
  static const std::vector<Phase> phases{
      {"Expanding", "db-expand", "Expand", {"upgrade", "--expand"}, "Migrating"},
      {"Migrating", "db-migrate", "Migrate", {"current"}, kRollingUpdate},
      {"Contracting", "db-contract", "Contract", {"upgrade", "--contract"}, ""}};
  return phases;
}

// Consecutive releases get consecutive numbers. It reads only the start of the text.
std::optional<std::int64_t> release_number(std::string_view text) {
  const auto year = parse_integer(text.substr(0, 4), 1000, 9999);
  if (!year || text.size() < 6 || text[4] != '.' || (text[5] != '1' && text[5] != '2')) return std::nullopt;
  if (text.size() > 6 && std::isdigit(static_cast<unsigned char>(text[6])) != 0) return std::nullopt;
  return *year * 2 + (text[5] - '1');
}

constexpr const char* kSyncJob = "db-sync";

bool is_migration(const PodView& pod) {
  return pod.component == kSyncJob || contains(job_phases(), pod.component, &Phase::job);
}

class Schema {
 public:
  explicit Schema(const Neutron& neutron)
      : pass_(neutron.pass),
        neutron_(neutron),
        stored_(neutron.stored),
        status_(neutron.status),
        image_(neutron.spec.image),
        wanted_(neutron.spec.release),
        installed_(stored_.installed_release) {}

  bool migrate() {
    const std::string& target = stored_.target_release;
    if (!target.empty() && wanted_ == installed_) return abort(target);
    if (!target.empty() && wanted_ != target) {
      return refuse("UpgradeTargetChanged",
                    fmt::format("The upgrade to {} is under way: set that to go on, or {} to abort", target,
                                installed_));
    }
    const bool is_upgrade = !installed_.empty() && wanted_ != installed_;
    if (is_upgrade && target.empty() && !is_next_release()) return false;
    if (release_number(image_.tag) && release_number(image_.tag) != release_number(wanted_))
      return refuse("ImageReleaseMismatch",
                    fmt::format("The image's tag {} is not of the release {}", image_.tag, wanted_));
    if (!is_upgrade) return sync();
    if (image_.reference == stored_.installed_image)
      return refuse("ImageReleaseMismatch",
                    fmt::format("The image is still that of {}; give one of {}", installed_, wanted_));
    if (!target.empty()) return upgrade();
    status_.target_release = wanted_;
    pass_.inform("UpgradeInitiated", fmt::format("Upgrading from {} to {}", installed_, wanted_));
    return begin_expanding();
  }

 private:
  bool refuse(const char* reason, const std::string& message) {
    pass_.warn(reason, message);
    return pass_.lacks(reason, message);
  }

  bool is_next_release() {
    const auto from = release_number(installed_);
    const auto to = release_number(wanted_);
    if (!from || !to)
      return refuse("VersionParseError",
                    fmt::format("{} is not a release", quote(from ? wanted_ : installed_)));
    if (*to < *from)
      return refuse("DowngradeNotSupported",
                    fmt::format("The database is at {}, and cannot go back to {}", installed_, wanted_));
    return *to == *from + 1 ||
           refuse("UpgradePathInvalid", fmt::format("From {}, upgrade to {}.{} first", installed_,
                                                    (*from + 1) / 2, (*from + 1) % 2 + 1));
  }

  bool begin_expanding() {
    status_.upgrade_phase = job_phases()[0].name;
    return pass_.lacks("ExpandInProgress", "The upgrade is about to begin");
  }

  // Empty when the Job is not there.
  std::string expanding_image() {
    return first_image_of(pass_.child(kJobs, pass_.name(job_phases()[0].job)));
  }

  bool abort(const std::string& target) {
    // With no release in its tag, the new image would pass for a patch of the old one, and db-sync would
    // contract the schema under the old pods.
    if (!release_number(image_.tag) && image_.reference == expanding_image() &&
        image_.reference != stored_.installed_image) {
      return refuse("ImageReleaseMismatch",
                    fmt::format("The image is still that of {}; to abort, set it back to {}", target,
                                stored_.installed_image));
    }
    for (const Phase& phase : job_phases()) pass_.remove(kJobs, pass_.name(phase.job));
    status_.target_release.clear();
    status_.upgrade_phase.clear();
    pass_.inform("UpgradeAborted", fmt::format("The upgrade to {} is given up", target));
    return pass_.lacks("DBSyncInProgress", "Going back to " + installed_);
  }

  // True once the Job has succeeded.
  bool run(const std::string& job, const std::string& word, const std::vector<std::string>& arguments) {
    const std::string name = pass_.name(job);
    // Nothing locks the schema, and the pod of a deleted Job takes a while to end.
    if (!pass_.child(kJobs, name)) {
      for (const PodView& pod : pods_of(pass_)) {
        if (is_migration(pod) && pod.is_running)
          return pass_.lacks(word + "InProgress", fmt::format("Job {} waits for the pod {}", name, pod.name));
      }
    }
    json::object spec = migration_job(neutron_, job, arguments);
    const std::string purpose = sha256_hex(wanted_ + json::serialize(spec));
    pass_.on_error(word + "Failed");
    const JobState state = run_job(pass_, name, job, purpose, std::move(spec));
    if (state == JobState::failed)
      return refuse((word + "Failed").c_str(), job_failure(pass_.child(kJobs, name)));
    return state == JobState::succeeded ||
           pass_.lacks(word + "InProgress", fmt::format("Job {} is at work", name));
  }

  bool record_installed() {
    status_.installed_release = wanted_;
    status_.installed_image = image_.reference;
    status_.synced_database = neutron_.database_location;
    return pass_.holds("DatabaseSynced", "The schema is that of " + wanted_);
  }

  // Only another image or another database needs the Job. After an abort it would even fail, since the old
  // image does not know the expanded schema; so where the user has asked for it by deleting it, it holds
  // nothing up.
  bool sync() {
    const bool is_synced =
        stored_.installed_image == image_.reference && stored_.synced_database == neutron_.database_location;
    if (is_synced && pass_.child(kJobs, pass_.name(kSyncJob)).is("Complete")) return record_installed();
    if (!run(kSyncJob, "DBSync", {"upgrade", "head"})) return is_synced;
    pass_.inform("DatabaseSynced", "The schema is that of " + wanted_);
    return record_installed();
  }

  bool upgrade() {
    const std::string& now = stored_.upgrade_phase;
    // If the image or the database changes during an upgrade, the new one needs the expand Job too.
    const std::string expanded = expanding_image();
    if (now != job_phases()[0].name &&
        (neutron_.next_database || (!expanded.empty() && expanded != image_.reference)))
      return begin_expanding();
    if (now == kRollingUpdate) {
      pass_.lacks("UpgradeRollingUpdate", "The API and the workers are being replaced");
      return true;
    }
    const auto phase = std::ranges::find(job_phases(), now, &Phase::name);
    if (phase == job_phases().end()) return begin_expanding();
    const bool is_last = *phase->next == '\0';
    if (!run(phase->job, phase->word, phase->arguments)) return is_last;
    status_.upgrade_phase = phase->next;
    status_.synced_database = neutron_.database_location;
    if (!is_last) {
      pass_.inform(fmt::format("{}Complete", phase->word),
                   fmt::format("Job {} has succeeded", pass_.name(phase->job)));
      return pass_.lacks(fmt::format("{}InProgress", phase->word), fmt::format("{} is next", phase->next));
    }
    status_.target_release.clear();
    pass_.inform("UpgradeComplete", fmt::format("Upgraded from {} to {}", installed_, wanted_));
    return record_installed();
  }

  Pass& pass_;
  const Neutron& neutron_;
  const NeutronStatus& stored_;
  NeutronStatus& status_;
  const Image& image_;
  const std::string& wanted_;
  const std::string& installed_;
};

}  // namespace

// After a move to another database, it is the next pass that gives the pods its address.
bool migrate_schema(const Neutron& neutron) { return Schema(neutron).migrate() && !neutron.next_database; }

// A Deployment does not count the pods that are ending, and those still run the old code.
void finish_rolling_update(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  if (neutron.stored.upgrade_phase != kRollingUpdate) return;
  pass.step("DatabaseReady", "ContractFailed");
  for (const PodView& pod : pods_of(pass)) {
    if (pod.is_running && (pod.is_ending || pod.component == "ovn-db-sync")) {
      pass.lacks("UpgradeRollingUpdate", fmt::format("Contracting waits for the pod {} to end", pod.name));
      return;
    }
  }
  neutron.status.upgrade_phase = job_phases().back().name;
  pass.inform("DeploymentRolloutComplete", "The API and the workers run the new image");
  pass.lacks("ContractInProgress", "Contracting is next");
}

}  // namespace ovenbird::operators::neutron
