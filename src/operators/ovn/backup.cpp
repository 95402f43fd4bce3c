#include <fmt/core.h>

#include "base/text.hpp"
#include "operators/ovn/central.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr const char* kBackup = "backup";
constexpr const char* kRetention = "ovenbird.io/retention-days";
constexpr std::array kBucketKeys{"access-key-id", "secret-access-key"};

Container backup_step(const Pass& pass, const char* name, const Image& image,
                      const std::vector<std::string>& command) {
  Container step(name, image, command);
  step.mount("backup", "/backup")
      .mount("tmp", "/tmp")
      .mount("scripts", kCentralScripts, true)
      .resources(pass.spec()["jobs"]["resources"], {"70m", "256Mi"});
  return step;
}

Container bucket_step(const Pass& pass, const Settings& settings, const char* direction) {
  const Document s3 = pass.spec()["backup"]["s3"];
  const std::string secret = s3["credentialsSecretRef"]["name"].text();
  Container step =
      backup_step(pass, direction, Image::from(s3["image"], {settings.backup_image, settings.pull_policy}),
                  {fmt::format("{}/bucket.sh", kCentralScripts), direction});
  step.env("S3_FOLDER", fmt::format("{}/{}", s3["bucket"].text(), s3["prefix"].text()))
      .env("RCLONE_CONFIG_S3_ENDPOINT", s3["endpoint"].text())
      .env("RCLONE_CONFIG_S3_REGION", s3["region"].text())
      .env_from_secret("RCLONE_CONFIG_S3_ACCESS_KEY_ID", secret, kBucketKeys[0])
      .env_from_secret("RCLONE_CONFIG_S3_SECRET_ACCESS_KEY", secret, kBucketKeys[1])
      .mount("s3-ca", "/etc/s3-ca", true);
  return step;
}

Pod backup_pod(Pass& pass, const Settings& settings, const Image& image, std::int64_t retention_days) {
  Container dump = backup_step(pass, kBackup, image, {fmt::format("{}/backup.sh", kCentralScripts)});
  dump.env("OVN_NB_CONNECTION", find_text(pass.status(), {kNorthbound.field, "internalDbAddress"}))
      .env("OVN_SB_CONNECTION", find_text(pass.status(), {kSouthbound.field, "internalDbAddress"}))
      .env("RETENTION_DAYS", retention_days)
      .mount("tls", kTlsFolder, true);

  Pod pod(pass, kBackup);
  pod.volume("backup", "persistentVolumeClaim", {{"claimName", pass.name(kBackup)}})
      .scratch("tmp")
      .secret("tls", pass.name("client"))
      .config_map("scripts", pass.name("central-scripts"))
      .place_job(pass, pass.spec()["jobs"], pass.spec()["northd"]["deployment"]);
  pod.spec["restartPolicy"] = "Never";
  const Document s3 = pass.spec()["backup"]["s3"];
  if (!s3) return pod.add(dump);

  json::object authority{{"secretName", s3["credentialsSecretRef"]["name"].text()}, {"optional", true}};
  array_at(authority, "items").push_back({{"key", "ca.crt"}, {"path", "ca.crt"}});
  pod.volume("s3-ca", "secret", std::move(authority));
  return pod.add_init(bucket_step(pass, settings, "download"))
      .add_init(dump)
      .add(bucket_step(pass, settings, "upload"));
}

// What keeps a run from starting, or nothing.
std::string bucket_problem(Pass& pass) {
  const std::string name = pass.spec()["backup"]["s3"]["credentialsSecretRef"]["name"].text();
  if (name.empty()) return {};
  const Document secret = pass.referenced(kSecrets, name);
  if (!secret) return fmt::format("The Secret {} with the bucket's credentials does not exist", name);
  for (const char* key : kBucketKeys) {
    if (secret.secret(key).empty()) return fmt::format("The Secret {} has no key {}", name, key);
  }
  return {};
}

}  // namespace

void schedule_backup(Pass& pass, const Settings& settings, const Image& image) {
  pass.step("BackupReady", "BackupError");
  const Document block = pass.spec()["backup"];
  const std::string name = pass.name(kBackup);
  const std::string schedule = block["schedule"].text("0 2 * * *");
  const std::int64_t days = block["retentionDays"].number(14);
  if (const auto before =
          parse_integer(pass.child(kCronJobs, name).annotation(kRetention), days + 1, INT32_MAX)) {
    pass.warn("BackupRetentionLowered",
              fmt::format("retentionDays went from {} to {}, so the next run deletes older backups", *before,
                          days));
  }

  json::object run = with_spec({{"backoffLimit", 1},
                                {"activeDeadlineSeconds", 3600},
                                {"template", backup_pod(pass, settings, image, days).pod_template()}});
  object_at(run, "metadata")["labels"] = pass.labels(kBackup);
  json::object cron = with_spec({{"schedule", schedule},
                                 {"suspend", block["suspend"].flag()},
                                 {"concurrencyPolicy", "Forbid"},
                                 {"jobTemplate", std::move(run)}});
  object_at(object_at(cron, "metadata"), "annotations")[kRetention] = std::to_string(days);
  pass.apply(kCronJobs, name, kBackup, std::move(cron));
  pass.on_error("BackupPVCInvalid");
  pass.apply(kClaims, name, kBackup, with_spec(claim_spec(block["storage"])));
  pass.on_error("BackupError");

  const Document last = newest_finished(pass.children(kJobs, kBackup));
  if (block["suspend"].flag()) {
    pass.holds("BackupSuspended", "spec.backup.suspend is set");
  } else if (const std::string last_error = bucket_problem(pass); !last_error.empty()) {
    pass.lacks("BackupError", last_error);
  } else if (last.is("Failed")) {
    pass.lacks("BackupJobFailed", job_failure(last));
    pass.warn("BackupJobFailed", job_failure(last));
  } else {
    pass.holds("BackupScheduled",
               fmt::format("Backups run at {} and are kept for {} days", quote(schedule), days));
  }
}

}  // namespace ovenbird::operators::ovn
