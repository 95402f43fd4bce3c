#include "base/text.hpp"
#include "embedded.hpp"
#include "operators/kit/config_maps.hpp"
#include "operators/ovn/central.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr const char* kBackup = "backup";
constexpr const char* kRetention = "ovenbird.io/retention-days";
constexpr std::array kBucketKeys{"access-key-id", "secret-access-key"};

Container backup_step(const Central& central, const char* name, const Image& image,
                      const std::vector<std::string>& command) {
  Container step(name, image, command);
  step.mount("backup", "/backup")
      .mount("tmp", "/tmp")
      .mount("scripts", kCentralPrograms, true)
      .resources(central.spec.jobs.resources, {"70m", "256Mi"});
  return step;
}

Container bucket_step(const Central& central, const char* direction) {
  const BucketSpec& s3 = *central.spec.backup.s3;
  const Image image = s3.image.value_or(Image{central.settings.backup_image, central.settings.pull_policy});
  Container step =
      backup_step(central, direction, image, {fmt::format("{}/bucket.sh", kCentralPrograms), direction});
  step.env("S3_FOLDER", s3.folder)
      .env("RCLONE_CONFIG_S3_ENDPOINT", s3.endpoint)
      .env("RCLONE_CONFIG_S3_REGION", s3.region)
      .env_from_secret("RCLONE_CONFIG_S3_ACCESS_KEY_ID", s3.secret, kBucketKeys[0])
      .env_from_secret("RCLONE_CONFIG_S3_SECRET_ACCESS_KEY", s3.secret, kBucketKeys[1])
      .mount("s3-ca", "/etc/s3-ca", true);
  return step;
}

Pod backup_pod(Central& central, bool uploads) {
  Pass& pass = central.pass;
  Container dump =
      backup_step(central, kBackup, central.image(), {fmt::format("{}/backup.sh", kCentralPrograms)});
  dump.env("OVN_NB_CONNECTION", central.status.northbound.internal_address)
      .env("OVN_SB_CONNECTION", central.status.southbound.internal_address)
      .env("RETENTION_DAYS", central.spec.backup.retention_days)
      .mount("tls", kTlsFolder, true);

  Files scripts;
  for (const char* name : {"backup.sh", "bucket.sh"}) scripts[name] = kEmbedded.at(name);
  Pod pod(pass, kBackup);
  pod.volume("backup", "persistentVolumeClaim", {{"claimName", pass.name(kBackup)}})
      .scratch("tmp")
      .secret("tls", pass.name("client"))
      .config_map("scripts", store_files(pass, "backup-scripts", scripts, {&kCronJobs, &kJobs}))
      .place(pass, central.spec.jobs.placement);
  if (!uploads) return pod.add(dump);

  json::object authority{{"secretName", central.spec.backup.s3->secret}, {"optional", true}};
  array_at(authority, "items").push_back({{"key", "ca.crt"}, {"path", "ca.crt"}});
  pod.volume("s3-ca", "secret", std::move(authority));
  return pod.add_init(bucket_step(central, "download")).add_init(dump).add(bucket_step(central, "upload"));
}

// What would keep a pod that uploads from starting, or nothing.
std::string bucket_problem(Pass& pass, const BucketSpec& s3) {
  const Document secret = pass.referenced(kSecrets, s3.secret);
  if (!secret) return fmt::format("The Secret {} with the bucket's credentials does not exist", s3.secret);
  for (const char* key : kBucketKeys) {
    if (secret.secret(key).empty()) return fmt::format("The Secret {} has no key {}", s3.secret, key);
  }
  return {};
}

}  // namespace

void schedule_backup(Central& central) {
  Pass& pass = central.pass;
  const BackupSpec& block = central.spec.backup;
  const std::string name = pass.name(kBackup);
  pass.on_error("BackupPVCInvalid");
  pass.apply_lasting(kClaims, name, kBackup, with_spec(block.storage.claim()));
  pass.on_error("BackupError");

  const std::int64_t days = block.retention_days;
  if (const auto before =
          parse_integer(pass.child(kCronJobs, name).annotation(kRetention), days + 1, INT32_MAX)) {
    pass.warn("BackupRetentionLowered",
              fmt::format("retentionDays went from {} to {}, so the next run deletes older backups", *before,
                          days));
  }
  const std::string problem = block.s3 ? bucket_problem(pass, *block.s3) : "";
  Pod pod = backup_pod(central, block.s3 && problem.empty());
  json::object cron = with_spec(cron_job_spec(pass, kBackup, block.schedule, block.is_suspended, 1, pod));
  annotate(cron, kRetention, std::to_string(days));
  pass.apply(kCronJobs, name, kBackup, std::move(cron));

  const Document last = newest_finished(pass.children(kJobs, kBackup));
  if (block.is_suspended) {
    pass.holds("BackupSuspended", "spec.backup.suspend is set");
  } else if (!problem.empty()) {
    pass.lacks("BackupError", problem + ", so backups go only to the volume");
  } else if (last.is("Failed")) {
    pass.lacks("BackupJobFailed", job_failure(last));
    pass.warn("BackupJobFailed", job_failure(last));
  } else {
    pass.holds("BackupScheduled",
               fmt::format("Backups run at {} and are kept for {} days", quote(block.schedule), days));
  }
}

}  // namespace ovenbird::operators::ovn
