# Untried: this flake has not been built with Nix.
{
  description = "Runs a command in a jail whose only way out is a filtering proxy";

  inputs.nixpkgs.url = "nixpkgs";

  outputs = { self, nixpkgs }: {
    packages = nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ] (system:
      let pkgs = nixpkgs.legacyPackages.${system};
      in {
        default = pkgs.stdenv.mkDerivation {
          name = "sandy-net";
          src = self;
          nativeBuildInputs = with pkgs; [ cmake ninja pkg-config ];
          # The jail's init is static. With glibc.static alone, everything would link to it.
          buildInputs = with pkgs; [ jansson libidn2 libkrb5 libuv llhttp nghttp2 openssl zlib ]
            ++ lib.optionals stdenv.hostPlatform.isLinux [ duktape glibc glibc.static libseccomp nss ];
          meta = { license = pkgs.lib.licenses.mit; mainProgram = "sandy-net"; };
        };
      });
  };
}
