#include "ingest/read/scratch_file.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <memory>

#include "base/error.h"

namespace reckon {
namespace {

void CheckScratch(bool ok) {
  if (ok) return;
  ThrowIfOutOfDescriptors(SystemReason());
  throw Error(errno == ENOSPC ? ErrorCode::kDiskFull : ErrorCode::kUnavailable,
              "cannot keep a long list or log in a temporary file ({}); set TMPDIR to a folder with room for it",
              SystemReason());
}

}  // namespace

ScratchFile::Place ScratchFile::Append(std::string piece) {
  if (!file_) {
    std::error_code no_folder;
    file_ = FileDescriptor(
        ::open(std::filesystem::temp_directory_path(no_folder).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    CheckScratch(file_ && RAND_bytes(key_.data(), static_cast<int>(key_.size())) == 1);
  }
  const Place place{size_, piece.size()};
  Scramble(place.offset, piece);
  for (std::string_view rest = piece; !rest.empty();) {
    const ssize_t written = ::write(file_.get(), rest.data(), rest.size());
    CheckScratch(written > 0);
    rest.remove_prefix(written);
  }
  size_ = place.end();
  return place;
}

std::string ScratchFile::Read(const Place& place) const {
  std::string piece(place.size, '\0');
  CheckScratch(::pread(file_.get(), piece.data(), piece.size(), static_cast<off_t>(place.offset)) ==
               static_cast<ssize_t>(piece.size()));
  Scramble(place.offset, piece);
  return piece;
}

// Applying it twice at one offset gives the piece back.
void ScratchFile::Scramble(std::uint64_t offset, std::string& piece) const {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  const std::array<std::uint64_t, 2> counter{offset, 0};
  auto* bytes = reinterpret_cast<unsigned char*>(piece.data());
  int size = static_cast<int>(piece.size());
  CheckScratch(EVP_EncryptInit_ex(cipher.get(), EVP_aes_128_ctr(), nullptr, key_.data(),
                                  reinterpret_cast<const unsigned char*>(counter.data())) == 1 &&
               EVP_EncryptUpdate(cipher.get(), bytes, &size, bytes, size) == 1);
}

}  // namespace reckon
