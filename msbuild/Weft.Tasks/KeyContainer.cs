using System.Security.Cryptography;

namespace Weft.Tasks;

/// <summary>A hash to sign with the key in a container. The algorithm is a CryptoAPI id.</summary>
internal sealed class Digest(string container, byte[] bytes, uint algorithm)
{
    public string Container => container;

    public byte[] Bytes => bytes;

    public HashAlgorithmName Algorithm => algorithm switch
    {
        0x800C => HashAlgorithmName.SHA256,
        0x800D => HashAlgorithmName.SHA384,
        0x800E => HashAlgorithmName.SHA512,
        _ => HashAlgorithmName.SHA1,
    };
}

/// <summary>Signs with a key that Windows keeps and will not hand out.</summary>
internal static class KeyContainer
{
    public static byte[] Sign(Digest digest)
    {
        // Strong-name keys are in the machine's store, unless `sn -m n` chose the user's.
        CspProviderFlags[] stores = [CspProviderFlags.UseMachineKeyStore, CspProviderFlags.NoFlags];
        string causes = "";
        foreach (CspProviderFlags store in stores)
        {
            try
            {
                using var key = new RSACryptoServiceProvider(new CspParameters
                {
                    KeyContainerName = digest.Container,
                    KeyNumber = (int)KeyNumber.Signature,
                    Flags = store | CspProviderFlags.UseExistingKey,
                });
                return key.SignHash(digest.Bytes, digest.Algorithm, RSASignaturePadding.Pkcs1);
            }
            catch (CryptographicException failure)
            {
                string owner = store == CspProviderFlags.NoFlags ? "User" : "Machine";
                causes += $" {owner} store: {failure.Message.Trim()}";
            }
        }

        throw new WeftException(
            Codes.KeyContainerNotUsable,
            $"Cannot sign with the key container '{digest.Container}'. Install the key with `sn -i`, and let the "
            + $"account that runs the build read it.{causes}");
    }
}
