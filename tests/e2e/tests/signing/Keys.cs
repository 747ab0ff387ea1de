// Does with .NET's own RSA what the signing tests cannot ask of Mono's sn.
//
//   new BITS PAIR.snk                  makes a key pair
//   check ASSEMBLY PAIR.snk HASH       exits with 0 if the signature holds under that hash
//   container LIBRARY REQUEST PAIR.snk drives a session as the MSBuild task does on Windows
using System.Reflection.PortableExecutable;
using System.Runtime.InteropServices;
using System.Security.Cryptography;

return args switch
{
    ["new", var bits, var pair] => New(int.Parse(bits), pair),
    ["check", var assembly, var pair, var hash] => Check(File.ReadAllBytes(assembly), Load(pair), new(hash)),
    ["container", var library, var request, var pair] => Session.Run(library, request, Load(pair)),
    _ => 2,
};

static int New(int bits, string path)
{
    File.WriteAllBytes(path, new RSACryptoServiceProvider(bits).ExportCspBlob(true));
    return 0;
}

static RSA Load(string path)
{
    var key = new RSACryptoServiceProvider();
    key.ImportCspBlob(File.ReadAllBytes(path));
    return key;
}

static int Check(byte[] image, RSA key, HashAlgorithmName hash)
{
    var headers = new PEHeaders(new MemoryStream(image));
    var slot = headers.CorHeader!.StrongNameSignatureDirectory;
    headers.TryGetDirectoryOffset(slot, out var start);
    var end = start + slot.Size;
    var tableEnd = headers.PEHeaderStartOffset + headers.CoffHeader.SizeOfOptionalHeader + 40 * headers.SectionHeaders.Length;
    Array.Clear(image, headers.PEHeaderStartOffset + 64, 4);
    byte[] signed = [.. image[..tableEnd], .. image[headers.PEHeader!.SizeOfHeaders..start], .. image[end..]];
    var signature = image[start..end];
    Array.Reverse(signature);
    return key.VerifyData(signed, signature, hash, RSASignaturePadding.Pkcs1) ? 0 : 1;
}

static unsafe class Session
{
    public static int Run(string library, string request, RSA key)
    {
        NativeLibrary.SetDllImportResolver(typeof(Session).Assembly, (_, _, _) => NativeLibrary.Load(library));
        weft_session_open(request, out var session);
        weft_session_finish(session);
        while (weft_session_digest(session, out var digest) == 0 && digest.Length > 0)
        {
            Console.WriteLine($"{Marshal.PtrToStringUTF8(digest.Container)} asks for {digest.Algorithm:X}");
            var hash = new ReadOnlySpan<byte>(digest.Bytes, (int)digest.Length).ToArray();
            var signature = key.SignHash(hash, HashAlgorithmName.SHA1, RSASignaturePadding.Pkcs1);
            weft_session_sign(session, signature, (nuint)signature.Length);
        }

        var status = weft_session_commit(session, out var report);
        Console.WriteLine(Marshal.PtrToStringUTF8(weft_report_json(report)));
        return status;
    }

    [DllImport("weft")]
    static extern int weft_session_open([MarshalAs(UnmanagedType.LPUTF8Str)] string request, out nint session);

    [DllImport("weft")]
    static extern int weft_session_finish(nint session);

    [DllImport("weft")]
    static extern int weft_session_digest(nint session, out Digest digest);

    [DllImport("weft")]
    static extern int weft_session_sign(nint session, byte[] signature, nuint length);

    [DllImport("weft")]
    static extern int weft_session_commit(nint session, out nint report);

    [DllImport("weft")]
    static extern nint weft_report_json(nint report);

    [StructLayout(LayoutKind.Sequential)]
    struct Digest
    {
        public nint Container;
        public byte* Bytes;
        public nuint Length;
        public uint Algorithm;
    }
}
