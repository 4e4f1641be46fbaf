# Untried: no Mac has run this formula. Put it in a tap, and name a clone in HOMEBREW_SANDY_NET_CLONE.
class SandyNet < Formula
  desc "Run a command in a jail whose only way out is a filtering proxy"
  license "MIT"
  head "file://#{ENV.fetch("HOMEBREW_SANDY_NET_CLONE", "")}", using: :git, branch: "main"

  depends_on "cmake" => :build
  depends_on "pkgconf" => :build
  depends_on "jansson"
  depends_on "libidn2"
  depends_on "libnghttp2"
  depends_on "libuv"
  depends_on "llhttp"
  depends_on :macos
  depends_on "openssl@3"

  def install
    system "cmake", "-S", ".", "-B", "build", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
  end

  # Homebrew runs its tests in a sandbox, and Seatbelt cannot be nested.
  test do
    assert_match "(deny default", shell_output("#{bin}/sandy-net profile")
  end
end
